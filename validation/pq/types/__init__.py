"""What a protocol says about each type of timed or manual test."""
