"""Small labelled photos, to be written in each tool's layout and read back."""

from dataclasses import dataclass

import cv2
import numpy as np

from holistic.datasets.layouts import recognise
from projects import named, read, save

HEIGHT, WIDTH = 48, 72
NAMES = np.array(["background", "pond", "hut"], object)
COLOURS = np.array([(0, 0, 0), (20, 90, 230), (240, 170, 30)], np.uint8)


@dataclass
class View:
    """A photo with a pond (1) and a hut (2), whose `boxes` are (left, top, right, bottom)."""

    name: str
    photo: np.ndarray
    mask: np.ndarray
    boxes: dict
    part: str

    def ring(self, label):
        left, top, right, bottom = self.boxes[label]
        return [[left, top], [right, top], [right, bottom], [left, bottom]]


def views(count=6):
    """The last two are in the part `val`."""
    made = []
    for number in range(count):
        random = np.random.default_rng([7, number])
        photo = cv2.resize(random.integers(40, 160, (5, 7, 3), np.uint8), (WIDTH, HEIGHT))
        photo += random.integers(0, 12, photo.shape, np.uint8)
        x, y = random.integers(2, 12, 2).tolist()
        boxes = {1: (x, y, x + 26, y + 22), 2: (44 + y, 14 + x, 58 + y, 32 + x)}
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        for label, (left, top, right, bottom) in boxes.items():
            mask[top:bottom, left:right] = label
        photo[mask > 0] += 80
        made.append(
            View(f"view{number}", photo, mask, boxes, "val" if number >= count - 2 else "train")
        )
    return made


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def save_photos(root, made, pattern="images/{name}.jpg"):
    for view in made:
        save(root / pattern.format(**vars(view)), view.photo)


def save_masks(root, made, pattern="masks/{name}.png", paint=lambda view: view.mask, **options):
    for view in made:
        save(root / pattern.format(**vars(view)), paint(view), **options)


def coco(made, **more):
    annotations = [
        {"image_id": view.name, "category_id": k, "segmentation": [np.ravel(view.ring(k)).tolist()]}
        for view in made
        for k in view.boxes
    ]
    size = {"height": HEIGHT, "width": WIDTH}
    return {
        "images": [{"id": view.name, "file_name": f"{view.name}.jpg", **size} for view in made],
        "categories": [{"id": k, "name": NAMES[k]} for k in (1, 2)],
        "annotations": annotations,
        **more,
    }


def labelme(view, shapes=None):
    own = [{"label": NAMES[k], "points": view.ring(k)} for k in view.boxes]
    size = {"imageHeight": HEIGHT, "imageWidth": WIDTH}
    return {"shapes": own if shapes is None else shapes, "imagePath": f"{view.name}.jpg", **size}


def cvat(made, shapes=None, **attributes):
    def polygons(view):
        rings = {k: ";".join(f"{x},{y}" for x, y in view.ring(k)) for k in view.boxes}
        return "".join(f'<polygon label="{NAMES[k]}" points="{p}"/>' for k, p in rings.items())

    more = "".join(f' {key}="{value}"' for key, value in attributes.items())
    images = "".join(
        f'<image name="{view.name}.jpg" width="{WIDTH}" height="{HEIGHT}"'
        f"{more.format(**vars(view))}>{shapes or polygons(view)}</image>"
        for view in made
    )
    return f"<annotations><version>1.1</version>{images}</annotations>"


def studio_task(view, values=None, key="annotations"):
    own = [
        {
            "points": (np.divide(view.ring(k), (WIDTH, HEIGHT)) * 100).tolist(),
            "polygonlabels": [NAMES[k]],
        }
        for k in view.boxes
    ]
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    result = [{"value": value, **size} for value in (own if values is None else values)]
    data = {"image": f"/data/upload/3/0a1b2c3d-{view.name}.jpg"}
    return {"id": 1, "data": data, key: [{"id": 1, "result": result}]}


def yolo(view):
    shares = {k: np.divide(view.ring(k), (WIDTH, HEIGHT)).ravel() for k in view.boxes}
    return "".join(f"{k - 1} {' '.join(map(str, points))}\n" for k, points in shares.items())


class Opened:
    """A folder as `init` reads it, or as a later run does with the `entry` that it wrote."""

    def __init__(self, root, entry=None, chosen=None, **options):
        self.entry = entry or recognise(root, chosen)
        keys = {key: value for key, value in self.entry.items() if key != "path"}
        self.catalogue, self.samples, self.problems = read(root, **keys | options)
        self.notes = " ".join(self.catalogue.notes)
        self.names = [category.name for category in self.catalogue.classes]
        self.held_out = [e.id for e in self.catalogue.entries if e.split == "test"]

    def sample(self, view):
        (found,) = (sample for name, sample in self.samples.items() if view.name in name)
        return found

    def named(self, view):
        return named(self.catalogue, self.sample(view))

    def check(self, made, by_name=True, slack=0, expected=lambda view: view.mask):
        assert self.problems == []
        assert len(self.samples) == len(made)
        for view in made:
            found = self.named(view) if by_name else self.sample(view).full_mask
            truth = NAMES[expected(view)] if by_name else expected(view)
            assert (found != truth).mean() <= slack
        return self
