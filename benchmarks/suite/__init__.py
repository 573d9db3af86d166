"""The parts of `python -m benchmarks`, which times every feature through each interface."""
