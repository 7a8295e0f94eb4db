"""From a picture to faces: pyramid, scan, merging and verification."""
