"""Writes the report, and publishes the run if the gate is open."""
