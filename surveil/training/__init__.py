"""Training cascades, and deriving McCascades from them."""
