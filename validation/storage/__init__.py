"""Where records and keys are kept: folders, Git and the cache."""
