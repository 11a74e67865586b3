"""Who stays together."""
