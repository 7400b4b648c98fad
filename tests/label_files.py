"""Helpers that write small datasets for the label reader tests."""

import json

import numpy as np

from tbm.imaging.io import write_image


def write_file(path, content):
    """Writes `content`: an array as an image, text or bytes as they are, and any other value as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        write_image(path, content)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def write_noise_image(path, wh=(100, 80), seed=None):
    """Writes a noise image, seeded by `seed` or else by the last components of `path`."""
    rng = np.random.default_rng(list("/".join(path.parts[-3:]).encode()) if seed is None else seed)
    return write_file(path, rng.integers(60, 200, wh[::-1], dtype=np.uint8))


def create_labelme_shape(shape_type="rectangle", points=((10, 10), (20, 30)), label="pore", **extra_fields):
    return {"label": label, "shape_type": shape_type, "points": points, **extra_fields}


def write_labelme_file(path, *shapes, **extra_fields):
    return write_file(path, {"shapes": shapes, "imagePath": path.stem + ".png", **extra_fields})


def write_coco_file(path, images, annotations, categories=None):
    """Writes a COCO file. Image ids start at 0; annotations default to image 0 and category 1."""
    return write_file(
        path,
        {
            "images": [{"id": i, "file_name": name, "width": 100, "height": 80} for i, name in enumerate(images)],
            "annotations": [{"image_id": 0, "category_id": 1, **annotation} for annotation in annotations],
            "categories": [{"id": i, "name": name} for i, name in (categories or {1: "pore"}).items()],
        },
    )


def get_boxes_by_frame(dataset):
    """Returns each frame's labels as (class, x0, y0, x1, y1), by frame name."""
    return {
        frame.name: [
            (dataset.classes[label], *box)
            for label, box in zip(frame.labels, frame.xyxy.astype(float).round(2).tolist(), strict=True)
        ]
        for frame in dataset.frames
    }


def get_defect_pixels(frame, index=0):
    return frame.truth().rasterize_window(index, (0, 0, *frame.wh))
