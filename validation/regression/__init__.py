"""Tells a regression from noise, class by class."""
