"""What an adapter is built from."""
