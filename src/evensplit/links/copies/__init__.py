"""Finds near copies among texts and embeddings. Arrays go in, and pairs of rows come out."""
