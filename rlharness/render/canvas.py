"""What the policy pictures share. They use Pillow, as a sweep draws one for every job."""

import functools
import importlib.util
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rlharness.arrays import Array
from rlharness.render.policy import PolicyView
from rlharness.render.words import figure

INK, PAPER, PATH = "#1a1a1a", "#ffffff", "#d55e00"
UNLEARNED = np.uint8(238)  # a light grey
MARGIN, HEADER, FOOTER, LEAST_WIDTH = 36, 104, 104, 1000
# The light part of ColorBrewer's YlGnBu: colour-blind safe, and dark ink shows on all of it.
_RAMP = np.array(
    [
        (255, 255, 217),
        (237, 248, 177),
        (199, 233, 180),
        (127, 205, 187),
        (65, 182, 196),
        (29, 145, 192),
    ]
)


@functools.cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Matplotlib's typeface, found without the cost of importing it."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


class Scale:
    def __init__(self, values: Array) -> None:
        self.low = float(values.min()) if values.size else 0.0
        self.high = float(values.max()) if values.size else 0.0

    def colours(self, values: Array) -> Array:
        stops = np.linspace(self.low, self.high, len(_RAMP))
        return np.stack([np.interp(values, stops, c) for c in _RAMP.T], axis=-1).astype(np.uint8)


def framed(body: Image.Image, view: PolicyView, scale: Scale, quantity: str, key: str) -> bytes:
    """A PNG of the body, with a title above it and the colour scale and a key below."""
    zoom = max(1, round(body.width / LEAST_WIDTH))  # the words must stay legible beside it
    margin, width = zoom * MARGIN, max(body.width + 2 * zoom * MARGIN, zoom * LEAST_WIDTH)
    page = Image.new("RGB", (width, body.height + zoom * (HEADER + FOOTER)), PAPER)
    page.paste(body, ((width - body.width) // 2, zoom * HEADER))
    draw = ImageDraw.Draw(page)

    def write(x: int, y: int, text: str, size: int, bold: bool = False, anchor: str = "la") -> None:
        draw.text((margin + zoom * x, y), text, INK, font(zoom * size, bold), anchor=anchor)

    fitting = 28 * (width - 2 * margin) / max(font(28 * zoom, True).getlength(view.title), 1)
    write(0, zoom * 22, view.title, int(max(10, min(28, fitting))), bold=True)
    write(0, zoom * 62, view.caption, 21)

    top, length = body.height + zoom * (HEADER + 26), 340
    bar = np.tile(
        scale.colours(np.linspace(scale.low, scale.high, zoom * length)), (zoom * 20, 1, 1)
    )
    page.paste(Image.fromarray(bar), (margin, top))
    draw.rectangle((margin, top, margin + bar.shape[1], top + bar.shape[0]), outline=INK)
    write(0, top + zoom * 26, figure(scale.low), 18)
    write(length, top + zoom * 26, figure(scale.high), 18, anchor="ra")
    write(length + 20, top, f"{quantity} (γ = {view.gamma:g})", 18)
    write(length + 20, top + zoom * 26, key, 18)

    png = io.BytesIO()
    page.save(png, "PNG", compress_level=1)
    return png.getvalue()
