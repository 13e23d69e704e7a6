"""Plain data shared by every layer, and the reading of users' files."""
