"""Studies of how well ads group into roles."""
