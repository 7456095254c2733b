"""A progress bar that appears on a terminal after a moment, and never in a pipe."""

import contextlib
import sys
from collections.abc import Callable, Iterator

_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"


@contextlib.contextmanager
def progress_bar(what: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share of the work that is done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(
        desc=what, total=1.0, delay=0.5, leave=False, bar_format=_FORMAT, smoothing=0.05, miniters=0
    ) as bar:
        yield lambda share: bar.update(max(0.0, min(share, 1.0) - bar.n))
