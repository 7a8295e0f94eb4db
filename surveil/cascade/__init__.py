"""A boosted cascade as data, and the kernels that run it."""
