"""Kernel tests. Inputs, references and the catalogue need only NumPy, so the controller shares them."""
