"""What notebooks and reports show."""
