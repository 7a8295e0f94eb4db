"""Videos and contact sheets to hand on: with overlays, or with the faces blurred."""
