"""Several runs' policy pictures on one sheet."""

import io

from PIL import Image, ImageDraw

from rlharness.analysis.comparison import Ranking
from rlharness.render.canvas import INK, PAPER, font
from rlharness.render.words import one_line

MOST_POLICIES, PANEL_WIDTH, CAPTION = 6, 1200, 70


def policies(ranking: Ranking) -> dict[str, bytes]:
    """The leaders' pictures side by side, as a PNG and as a PDF."""
    rows = ranking.leaders[:MOST_POLICIES]
    pictures = [Image.open(io.BytesIO(row.run.picture())) for row in rows if row.run.picture]
    for picture in pictures:
        picture.thumbnail((PANEL_WIDTH, 3 * PANEL_WIDTH))
    width, height = max(p.width for p in pictures), max(p.height for p in pictures) + CAPTION
    columns = min(2, len(pictures))
    sheet = Image.new("RGB", (columns * width, -(-len(pictures) // columns) * height), PAPER)
    for number, (row, picture) in enumerate(zip(rows, pictures, strict=True)):
        left, top = number % columns * width, number // columns * height
        sheet.paste(picture, (left, top))
        caption = f"({'abcdef'[number]}) {one_line(row.label)}"
        size = max(12, min(36, int(34 * width / font(36, bold=True).getlength(caption))))
        middle = (left + width / 2, top + height - CAPTION - 8)
        ImageDraw.Draw(sheet).text(middle, caption, INK, font(size, bold=True), anchor="ma")
    png, pdf = io.BytesIO(), io.BytesIO()
    sheet.save(png, "PNG", compress_level=1)
    sheet.save(pdf, "PDF", resolution=240, quality=95, subsampling=0)
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
