"""Recordings into the log, in units of work that any process or machine can do."""
