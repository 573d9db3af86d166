"""From an employer's address to its ads."""
