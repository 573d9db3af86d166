"""Handing work out."""
