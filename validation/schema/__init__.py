"""Plain data shared by every layer: what users write, and what is stored."""
