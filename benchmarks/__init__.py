"""Each module here is a benchmark: `python -m benchmarks.NAME`. The folders hold their parts."""
