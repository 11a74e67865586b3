"""Validated options, with each default written once."""
