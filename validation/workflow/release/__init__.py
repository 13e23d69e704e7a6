"""From results to a release: deviation reports and the summary."""
