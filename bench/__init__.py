"""Benchmarks against the peers: `python -m bench FIELD [CASE ...]`."""
