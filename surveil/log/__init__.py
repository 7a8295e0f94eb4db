"""Where results go: the SQLite log, pictures and clips, reports, JSON Lines, MQTT and metrics."""
