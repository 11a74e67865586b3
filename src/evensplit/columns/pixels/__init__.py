"""Finds the columns of images, and reduces each image to a sketch."""
