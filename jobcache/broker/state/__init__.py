"""What every step of the broker reads and writes: the transaction, the queue, devices and settings."""
