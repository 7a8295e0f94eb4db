"""Matching, curves and benchmarks."""
