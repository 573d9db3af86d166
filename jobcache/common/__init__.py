"""Input and output that several packages need: files, gzip and the HTTP client of a broker."""
