"""The statistics and the verdict of each type of regression test."""
