"""Whether a release follows from its evidence, and whether it still stands."""
