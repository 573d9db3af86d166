"""From admitted votes to ads."""
