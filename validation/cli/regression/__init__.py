"""Commands that tell a regression from noise."""
