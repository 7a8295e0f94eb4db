"""What the window shows and does, without Qt: running sources, replay, review, drawing and saving."""
