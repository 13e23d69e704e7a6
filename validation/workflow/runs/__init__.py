"""Formal runs, dry runs, manual steps and replays."""
