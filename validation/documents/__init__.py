"""Word documents: views of the records, rendered once and then signed."""
