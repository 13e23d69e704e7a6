"""`init` and `reference`: drafts a workspace, and the tests of the user's own workload."""
