"""A protocol as a whole: loading and freezing it, measuring its cases, and judging them."""
