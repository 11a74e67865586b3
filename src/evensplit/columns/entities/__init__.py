"""Detects entities: things such as patients that span several rows, which a model can memorise."""
