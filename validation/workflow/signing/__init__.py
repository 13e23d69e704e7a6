"""People and their signatures, in a workspace or on a request file."""
