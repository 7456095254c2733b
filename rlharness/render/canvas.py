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

INK, PAPER, UNLEARNED, PATH = "#1a1a1a", "#ffffff", (238, 238, 238), "#d55e00"
MARGIN, HEADER, FOOTER, LEAST_WIDTH = 36, 104, 104, 1000
# The light part of ColorBrewer's YlGnBu: safe for colour blindness, and dark ink shows on all of it.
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
        self.low, self.high = (float(values.min()), float(values.max())) if values.size else (0, 0)

    def colours(self, values: Array) -> Array:
        stops = np.linspace(self.low, self.high, len(_RAMP))
        return np.stack([np.interp(values, stops, c) for c in _RAMP.T], axis=-1).astype(np.uint8)


def framed(body: Image.Image, view: PolicyView, scale: Scale, quantity: str, key: str) -> bytes:
    """A PNG of the body, with a title above it and the colour scale and a key below."""
    width = max(body.width + 2 * MARGIN, LEAST_WIDTH)
    page = Image.new("RGB", (width, HEADER + body.height + FOOTER), PAPER)
    page.paste(body, ((width - body.width) // 2, HEADER))
    draw = ImageDraw.Draw(page)
    title = font(28, bold=True)
    shrink = min(1, (width - 2 * MARGIN) / max(title.getlength(view.title), 1))
    draw.text((MARGIN, 22), view.title, INK, font(max(10, int(28 * shrink)), bold=True))
    draw.text((MARGIN, 62), view.caption, INK, font(21))

    top, length = HEADER + body.height + 26, 340
    bar = scale.colours(np.linspace(scale.low, scale.high, length))
    page.paste(Image.fromarray(np.tile(bar, (20, 1, 1))), (MARGIN, top))
    draw.rectangle((MARGIN, top, MARGIN + length, top + 20), outline=INK)
    draw.text((MARGIN, top + 26), figure(scale.low), INK, font(18))
    draw.text((MARGIN + length, top + 26), figure(scale.high), INK, font(18), anchor="ra")
    beside = MARGIN + length + 20
    draw.text((beside, top - 1), f"{quantity} (γ = {view.gamma:g})", INK, font(18))
    draw.text((beside, top + 26), key, INK, font(18))

    png = io.BytesIO()
    page.save(png, "PNG", compress_level=1)
    return png.getvalue()
