"""Signed, linked entries: their format, their rules, their storage and their verification."""
