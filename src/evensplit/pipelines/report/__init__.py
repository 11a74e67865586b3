"""Writes the report, and publishes the run if the audit passed."""
