"""Reads and writes folders of images or audio, with their masks, annotations and metadata."""
