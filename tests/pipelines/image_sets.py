"""Synthetic sets of images in each layout."""

import io

import numpy as np
from PIL import Image

CLASSES = ["cat", "no", "café, au lait"]


def picture(seed, kind="JPEG"):
    """Noise, so that no two are alike."""
    pixels = np.random.default_rng(seed).integers(256, size=(32, 32, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def put(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def objects_of(number):
    """Class ids. Every seventh image has none."""
    return [] if number % 7 == 0 else [number % 3] * (1 + number % 2) + [0]


def yolo_lines(ids):
    return "".join(f"{it} 0.5 0.5 0.25 0.25\n" for it in ids)


def voc_xml(file_name, names):
    box = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    objects = "".join(f"<object><name>{name}</name>{box}</object>" for name in names)
    size = "<size><width>32</width><height>32</height><depth>3</depth></size>"
    return f"<annotation><filename>{file_name}</filename>{size}{objects}</annotation>"


def given_place(number):
    """Numbers 0 and 1 have one file name in two folders, and so on."""
    return ("train", "valid")[number % 2], f"é {number // 2}"


def yolo_set(folder, size=40):
    put(folder, "data.yaml", "path: /nowhere\ntrain: x\nnames: [cat, no, 'café, au lait']\n")
    for number in range(size):
        subset, stem = given_place(number)
        put(folder, f"{subset}/images/{stem}.jpg", picture(number))
        if number:
            put(folder, f"{subset}/labels/{stem}.txt", yolo_lines(objects_of(number)))
    return folder


def voc_set(folder, size=40):
    for number in range(size):
        subset, stem = given_place(number)
        names = [CLASSES[it] for it in objects_of(number)]
        put(folder, f"{subset}/{stem}.jpg", picture(number))
        put(folder, f"{subset}/{stem}.xml", voc_xml(f"{stem}.jpg", names))
    return folder


def class_set(folder, size=60):
    for number in range(size):
        subset, stem = given_place(number)
        put(folder, f"{subset}/{CLASSES[number // 2 % 3]}/{stem}.JPG", picture(number))
    return folder
