"""Qualify an AI compute stack. The `qualify` command is the public interface; every module is private."""

__version__ = "0.1.0"
__all__ = ["__version__"]
