"""Folders of images: class folders, YOLO and Pascal VOC."""
