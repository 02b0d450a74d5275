"""Seeded, generated inputs."""

from pathlib import Path

import numpy as np
from PIL import Image

SAMPLES = Path(__file__).parent.parent / "sample_images"


def boxes(rng, sizes_hw, median=70.0, spread=1.0):
    """One xyxy box per row of `sizes_hw`. The defaults resemble COCO: log-normal sizes, a third under 45 px."""
    limit = np.asarray(sizes_hw, float)[:, ::-1]
    size, root_ratio = np.exp(rng.normal([np.log(median), 0], [spread, 0.35], (len(limit), 2))).T
    sides = np.clip(np.stack([size * root_ratio, size / root_ratio], 1), 2, limit)
    corner = rng.random(limit.shape) * (limit - sides)
    return np.hstack([corner, corner + sides]).round(2)


def picture_sizes(rng, count):
    return rng.integers([320, 400], [641, 641], (count, 2))


def dataset(count, per_picture=7, seed=0):
    import anchorviz as av

    rng = np.random.default_rng(seed)
    sizes = picture_sizes(rng, count)
    return av.Dataset.from_boxes(boxes(rng, sizes.repeat(per_picture, 0)).reshape(count, -1, 4), sizes)


def drone(count=300, seed=0):
    """1360×765 frames whose objects are mostly under 32 px."""
    import anchorviz as av

    sizes = np.tile([765, 1360], (count, 1))
    found = boxes(np.random.default_rng(seed), sizes.repeat(40, 0), median=18, spread=0.6)
    return av.Dataset.from_boxes(found.reshape(count, -1, 4), sizes)


def text_lines(count=300, seed=0):
    """Pages whose lines have ratios from 1 to 20."""
    import anchorviz as av

    rng = np.random.default_rng(seed)
    height = np.exp(rng.normal(np.log(22), 0.4, count * 20))
    sides = np.stack([np.minimum(height * np.exp(rng.uniform(0, np.log(20), len(height))), 990), height], 1)
    corner = rng.random(sides.shape) * (1000 - sides)
    return av.Dataset.from_boxes(np.hstack([corner, corner + sides]).reshape(count, -1, 4), [(1000, 1000)] * count)


def photos(folder, count, width, height, vary=0.15, seed=0):
    """JPEGs of about a size, from the sample photos, with noise so that they compress as real ones do."""
    rng = np.random.default_rng(seed)
    sources = [Image.open(path) for path in sorted(SAMPLES.glob("*.jpg"))]
    folder.mkdir(exist_ok=True)
    for number in range(count):
        size = (rng.uniform(1 - vary, 1 + vary, 2) * (width, height)).astype(int)
        pixels = np.asarray(sources[number % len(sources)].resize(tuple(size), Image.Resampling.BICUBIC))
        noisy = pixels + rng.integers(-4, 5, (*pixels.shape[:2], 1), dtype=np.int16)
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(folder / f"{number:04}.jpg", quality=90)
    return sorted(folder.glob("*.jpg"))
