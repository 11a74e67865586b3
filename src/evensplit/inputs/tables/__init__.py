"""Reads and writes table files: CSV, Parquet, JSON, JSON Lines, COCO and Excel."""
