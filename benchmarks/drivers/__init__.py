"""The code that runs other programs for a benchmark: the peer queues, and a browser."""
