"""OQ of whole models, and of checks and results that users bring."""
