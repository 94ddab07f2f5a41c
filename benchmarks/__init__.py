"""Timings and skill beside the peers. Run `benchmarks/run --help`."""
