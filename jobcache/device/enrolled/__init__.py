"""A device in a fleet, and its owner's limits."""
