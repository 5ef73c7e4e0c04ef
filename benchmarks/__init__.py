"""Measures the figures in docs/performance.md and docs/studies.md. Run `python -m benchmarks`."""
