"""What every step of the broker reads and writes."""
