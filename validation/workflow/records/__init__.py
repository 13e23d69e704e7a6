"""What every use case needs to add to the records, and to look things up in them."""
