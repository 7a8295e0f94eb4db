"""The experiments of Bouges et al., section 6, repeated with any model."""
