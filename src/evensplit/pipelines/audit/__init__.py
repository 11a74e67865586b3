"""Audits a split that was made elsewhere, or the published one. It publishes nothing."""
