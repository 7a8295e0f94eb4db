"""Timing the detector and the whole program, beside other detectors."""
