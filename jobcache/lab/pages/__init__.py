"""Makes the page reader's two tables that come from data: occupations, and the weights of its verdict."""
