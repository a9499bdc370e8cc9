"""The sweep of LU and solves over sizes, for one matrix and for a batch that fills the GPU."""

import math

from cases import Case

# Powers of two, the size after each at which a kernel ends, and sizes between them.
SIZES = [3, 4, 5, 8, 9, 12, 16, 17, 24, 32, 33, 48, 57, 64, 96, 128, 129, 192, 256, 257]
SIZES += [384, 512, 768, 1024, 1536, 2048, 3072, 4096]
# The elements of a full batch, and its most matrices.
ELEMENTS, MATRICES = 1 << 25, 1 << 20
LEAST = 0.67
COLOURS = {"lu": "#1f6fb4", "solve": "#d9730d"}
WIDTH, HEIGHT, MARGIN = 720, 380, 50


def series(filters: list[str]) -> dict[tuple[str, bool], list[Case]]:
    """The cases of each operation, and of whether its batch is full."""

    def case(operation: str, n: int, is_full: bool) -> Case:
        batch = min(ELEMENTS // n**2, MATRICES) if is_full else 1
        return Case(f"{operation}-f64-{n}x{batch}", least=LEAST)

    return {
        (operation, is_full): [case(operation, n, is_full) for n in SIZES]
        for operation in COLOURS
        for is_full in (False, True)
        if not filters or operation in filters
    }


def plot(ratios: dict[tuple[str, bool], list[float]]) -> str:
    """An SVG picture of each series' ratios, on logarithmic axes."""

    def x(n: float) -> float:
        return round(MARGIN + (math.log2(n) - 1.5) / 10.5 * (WIDTH - 2 * MARGIN), 1)

    def y(ratio: float) -> float:
        return round(HEIGHT - MARGIN - (math.log2(ratio) + 2) / 7 * (HEIGHT - 2 * MARGIN), 1)

    def text(left: float, top: float, words: object, anchor: str = "middle") -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{words}</text>'

    def line(points: list[tuple[float, float]], colour: str, is_dashed: bool = False) -> str:
        path = " ".join(f"{left},{top}" for left, top in points)
        dashes = ' stroke-dasharray="6 4"' if is_dashed else ""
        return f'<polyline points="{path}" fill="none" stroke="{colour}"{dashes}/>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
        ' font-family="sans-serif" font-size="12" stroke-width="1.5">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, HEIGHT - 12, "n, in f64. Each line is PyTorch's time over ours."),
    ]
    for ratio in (0.25, 0.5, LEAST, 1, 2, 4, 8, 16, 32):
        colour = {LEAST: "#c22", 1: "#777"}.get(ratio, "#e4e4e4")
        parts.append(line([(MARGIN, y(ratio)), (WIDTH - MARGIN, y(ratio))], colour))
        parts.append(text(MARGIN - 6, y(ratio) + 4, ratio, "end"))
    parts += [text(x(1 << power), HEIGHT - MARGIN + 16, 1 << power) for power in range(2, 13)]
    for number, ((operation, is_full), values) in enumerate(ratios.items()):
        points = [(x(n), y(ratio)) for n, ratio in zip(SIZES, values, strict=True) if ratio > 0]
        left, style = MARGIN + 160 * number, (COLOURS[operation], not is_full)
        title = f"{operation}, {'full batch' if is_full else 'one matrix'}"
        parts += [line(points, *style), line([(left, 22), (left + 26, 22)], *style)]
        parts.append(text(left + 32, 26, title, "start"))
    return "\n".join([*parts, "</svg>\n"])
