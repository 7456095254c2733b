"""A comparison's files: its figures, its table in three formats, and one page that has it all."""

import html
import io
from collections.abc import Iterator, Mapping, Sequence

from matplotlib.figure import Figure
from PIL import Image

from rlharness.analysis.claims import Verdict
from rlharness.analysis.comparison import Ranking
from rlharness.render import tables
from rlharness.render.charts import encode, new_figure, shortened, style
from rlharness.render.curves import learning_curves
from rlharness.render.markup import image_html, ranking_html, table_html
from rlharness.render.sensitivity import heat_map, sensitivity, values_of

MOST_ILLUSTRATED, MOST_POLICIES = 12, 6
_STYLE_SHEET = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;
       max-width: 78rem; margin: 1.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; overflow-wrap: anywhere; } h2 { font-size: 1.05rem; margin-top: 2rem; }
.scroll { overflow: auto; max-height: 32rem; }
img { display: block; margin: 1.5rem 0; }
table { border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0.6rem; text-align: left; border-bottom: 1px solid #ddd; }
td { white-space: nowrap; } th { position: sticky; top: 0; background: #f2f2f2; }
p { color: #555; font-size: 0.85rem; }
"""


def report_files(
    rankings: Sequence[Ranking],
    heading: str,
    verdicts: Sequence[Verdict] = (),
    own_figures: Mapping[str, Figure] | None = None,
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}

    def add_figure(name: str, figure: Figure) -> str:
        files.update({f"{name}.{kind}": encode(figure, kind) for kind in ("png", "pdf")})
        return image_html(files[f"{name}.png"], name)

    body = [f"<h1>{html.escape(heading)}</h1>"]
    if verdicts:
        body.append(table_html(tables.verdict_cells(verdicts)))
    body += [add_figure(name, figure) for name, figure in (own_figures or {}).items()]
    for number, (title, ranking) in enumerate(
        zip(tables.titles(rankings), rankings, strict=True), 1
    ):
        body.append(ranking_html(title, ranking))
        if number <= MOST_ILLUSTRATED:
            suffix = f"_{number}" if number > 1 else ""
            body += [add_figure(name + suffix, figure) for name, figure in _figures(ranking)]
    page = (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{html.escape(heading)}</title><style>{_STYLE_SHEET}</style>\n"
    )
    texts = {
        "report.html": page + "\n".join(body) + "\n</html>\n",
        "table.csv": tables.as_csv(rankings),
        "table.md": tables.as_markdown(rankings),
        "table.tex": tables.as_latex(rankings),
    }
    return files | {name: text.encode() for name, text in texts.items()}


def _figures(ranking: Ranking) -> Iterator[tuple[str, Figure]]:
    yield "curves", learning_curves(ranking)
    keys = sorted(ranking.varying, key=lambda key: (key == "algo", -len(values_of(ranking, key))))
    for key in [key for key in keys if key != "algo"][:2]:
        name = "".join(letter if letter.isalnum() else "_" for letter in key)
        yield f"sensitivity_{name}", sensitivity(ranking, key)
    if len(keys) > 1 and any(set(keys[:2]) <= row.run.params.keys() for row in ranking.rows):
        yield "heat_map", heat_map(ranking, *keys[:2])
    yield "policies", _policies(ranking)


@style()
def _policies(ranking: Ranking) -> Figure:
    rows = ranking.leaders[:MOST_POLICIES]
    pictures = [Image.open(io.BytesIO(row.run.picture())) for row in rows if row.run.picture]
    columns = min(2, len(pictures))
    lines, aspect = -(-len(pictures) // columns), pictures[0].height / pictures[0].width
    figure = new_figure(10, lines * (10 / columns * aspect + 0.35))
    for number, (row, picture) in enumerate(zip(rows, pictures, strict=True), start=1):
        axes = figure.add_subplot(lines, columns, number)
        picture.thumbnail(
            (1300 // columns, 4000)
        )  # its size on the page: Matplotlib is slower at this
        axes.imshow(picture, interpolation="none")
        axes.set_title(f" {shortened(row.label)}")
        axes.set_axis_off()
    return figure
