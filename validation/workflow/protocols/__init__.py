"""From the files that people edit to versions that can be signed."""
