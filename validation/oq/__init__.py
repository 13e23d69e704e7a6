"""Operational qualification: is the arithmetic right?"""
