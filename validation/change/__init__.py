"""What a change can affect, and since when. It reads records and writes none."""
