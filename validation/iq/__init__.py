"""Installation qualification: the inventory, and tests of its facts."""
