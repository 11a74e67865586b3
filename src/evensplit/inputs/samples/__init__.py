"""Folders of samples: each an image or a recording, with the files that belong to it."""
