"""A parsed page, with no knowledge of the ad in it."""
