"""Whole models: the built-in ones, a user's, and the measurements that OQ takes of them."""
