"""From content and a template to a Word or PDF file."""
