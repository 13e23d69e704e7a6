"""The use cases. The command line only parses, calls these, and prints."""
