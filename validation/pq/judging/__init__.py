"""From raw logs and readings to figures and verdicts."""
