"""Copies of images: each image is sketched once, and links are found from the sketches alone."""
