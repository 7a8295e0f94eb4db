"""From sources to results: reading frames, tracking, counting, and the threads around them."""
