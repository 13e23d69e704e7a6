"""Runs inside the target, on Python 3.9 and torch 2.0 upward.

The package travels over standard input and is mounted under another name, so it uses relative
imports only, reads no file of its own, and imports nothing from the rest of `validation`.
"""
