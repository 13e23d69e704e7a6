"""A protocol as a whole: loading and freezing it, and measuring its cases."""
