"""What a report shows of a timed test."""
