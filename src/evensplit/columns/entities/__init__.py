"""Finds entities, such as patients or videos: what several rows describe and a model memorises."""
