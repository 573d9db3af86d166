"""Taking answers in."""
