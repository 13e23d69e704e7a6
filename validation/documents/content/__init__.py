"""What each document says, drawn from the records."""
