"""Generated pictures of touching discs and rods, with numbered masks."""

import cv2
import numpy as np


def _stamp(width, is_rod, rng):
    """An object's pixels in a square window."""
    length = width * rng.uniform(1, 2.5) * is_rod
    angle, reach = rng.uniform(0, np.pi), int((length + width) / 2) + 2
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    return np.hypot(np.maximum(np.abs(along) - length / 2, 0), across) <= width / 2


def scattered(count, rng, shape=(512, 512), widths=(10, 60), cover=0.45):
    """Numbers of up to `count` objects. Each slides towards an earlier one until the two touch."""
    usual = np.clip((cover * shape[0] * shape[1] / count / 2) ** 0.5, *widths)
    numbers, centres = np.zeros(shape, np.uint16), []
    for _ in range(30 * count):
        if len(centres) == count:
            break
        stamp = _stamp(np.clip(usual * rng.lognormal(0, 0.35), *widths), rng.random() < 0.5, rng)
        room = np.subtract(shape, len(stamp))
        if (room <= 0).any():
            continue

        def under(corner, stamp=stamp):
            top, left = corner.astype(int)
            return numbers[top : top + len(stamp), left : left + len(stamp)]

        if under(corner := rng.random(2) * room)[stamp].any():
            continue
        if centres:
            gaps = np.array(centres) - corner - len(stamp) / 2
            step = gaps[np.hypot(*gaps.T).argmin()]
            step /= np.hypot(*step) + 1e-9
            for _ in range(max(shape)):
                if (under(corner)[stamp] > 0).mean() > 0.03:
                    break
                corner = (corner + step).clip(0, room)
        centres.append(corner + len(stamp) / 2)
        under(corner)[stamp & (under(corner) == 0)] = len(centres)
    return numbers


def photographed(numbers, rng):
    """Objects of like shades that dim a little towards their outline, blurred and noisy."""
    square = np.ones((3, 3), np.uint8)
    level = cv2.dilate(numbers, square) == cv2.erode(numbers, square)
    depth = cv2.distanceTransform(level.view(np.uint8), cv2.DIST_L2, 3)
    shade = rng.normal(165, 14, numbers.max() + 1)[numbers] * (1 - 0.2 * np.exp(-depth / 3))
    texture = cv2.GaussianBlur(rng.normal(0, 40, numbers.shape), (0, 0), 2)
    grey = cv2.GaussianBlur(np.where(numbers > 0, shade + texture, 55), (0, 0), 1)
    image = grey[..., None] * rng.uniform(0.8, 1.1, 3) + rng.normal(0, 7, (*numbers.shape, 3))
    return image.clip(0, 255).astype(np.uint8)


def write_cells(folder, photos, counts=(20, 300), seed=0, **options):
    """`photos` gives the number for each part, such as `train`."""
    rng = np.random.default_rng(seed)
    for part, total in photos.items():
        for index in range(total):
            numbers = scattered(int(rng.integers(counts[0], counts[1] + 1)), rng, **options)
            for kind, pixels in (("images", photographed(numbers, rng)), ("masks", numbers)):
                (folder / part / kind).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(folder / part / kind / f"{part}{index:02d}.png"), pixels)
