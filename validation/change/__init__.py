"""Change control: what changed, what it can affect, and since when. It reads records and writes none."""
