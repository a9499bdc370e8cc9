"""The survey: products of random shapes, summed up by their mean and their worst ratio."""

import math
import random
import statistics

TYPES = ["bf16", "tf32", "f32", "f64"]
# What each layout adds to a name.
LAYOUTS = {"plain": "", "wt": "-wt", "at": "-at"}
DRAWS = 30


def draw_size(rng: random.Random) -> str:
    """``MxNxK``, each a multiple of 8 from 8 to 16384, with 1e7 to 3e11 multiplications."""
    while True:
        size = [8 * round(2 ** rng.uniform(0, 11)) for _ in range(3)]
        if 1e7 <= math.prod(size) <= 3e11:
            return "x".join(map(str, size))


def is_chosen(part: str, filters: list[str]) -> bool:
    """Filters match whole words of a row's name or group, so that ``f32`` leaves out ``tf32``."""
    words = f"-matmul-{part}-mean-{part}-worst-"
    return not filters or any(f"-{text.strip('-')}-" in words for text in filters)


def draw(seed: int, layouts: list[str], filters: list[str]) -> dict[str, list[str]]:
    """The cases of each part, such as ``survey-f32-wt``. The shapes depend on ``seed`` alone."""
    rng = random.Random(seed)
    parts = {}
    for dtype in TYPES:
        sizes = [draw_size(rng) for _ in range(DRAWS)]
        for suffix in (LAYOUTS[layout] for layout in layouts):
            if is_chosen(part := f"survey-{dtype}{suffix}", filters):
                parts[part] = [f"matmul-{dtype}-{size}{suffix}" for size in sizes]
    return parts


def summarise(part: str, ratios: list[float]) -> dict[str, float]:
    """The two rows of a part. A case that failed has NaN for a ratio, and so have they."""
    is_whole = not any(map(math.isnan, ratios))
    return {
        f"{part}-mean": statistics.geometric_mean(ratios) if is_whole else math.nan,
        f"{part}-worst": min(ratios) if is_whole else math.nan,
    }
