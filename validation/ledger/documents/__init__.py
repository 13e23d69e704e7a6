"""One module for each kind of document: its fields, its evidence and its rules."""
