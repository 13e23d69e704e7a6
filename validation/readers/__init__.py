"""Reads users' files, and names file, place and remedy for each mistake."""
