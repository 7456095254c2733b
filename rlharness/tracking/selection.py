"""Chooses stored runs, and reads them."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from rlharness.analysis.summary import Summary
from rlharness.errors import HarnessError
from rlharness.tracking import format
from rlharness.tracking.address import StoreError
from rlharness.tracking.recorder import Recorder
from rlharness.tracking.store import COMPLETE, KIND, Store, StoredRun

MEMBERS = "runs.json"  # a sweep's runs, the reused ones included
T = TypeVar("T")


def read_stored(recorder: Recorder, run: StoredRun, parse: Callable[[format.Reader], T]) -> T:
    if run.tags.get(KIND) != "run":
        what = "a sweep; name one of its runs" if KIND in run.tags else "not from rlharness"
        raise HarnessError(f"Run {run.id[:8]} is {what}.")
    if run.status != "FINISHED":
        raise HarnessError(f"Run {run.id[:8]} is {run.status}, so it has no results.")
    try:
        return parse(lambda name: recorder.call(Store.read, run, name))
    except HarnessError:
        raise
    except Exception as error:
        raise HarnessError(
            f"Run {run.id[:8]}'s files are damaged ({error!r:.100}). "
            "Delete that run, or repeat its sweep with resume=false."
        ) from None


def summary_of(recorder: Recorder, run: StoredRun) -> Summary:
    summary = read_stored(recorder, run, format.read_summary)
    summary.run_id, summary.name = run.id, run.given_name
    return summary


def select(store: Store, ids: Sequence[str], filter_string: str | None) -> list[StoredRun]:
    """By id, where a sweep's stands for its runs; or by filter; or else the latest sweep's."""
    if ids and filter_string is not None:
        raise HarnessError("Give run ids or --filter, not both.")
    if filter_string is not None:
        store.latest("")  # so that what fails below is the filter
        try:
            found = store.search(filter_string)[::-1]
        except StoreError as error:
            reason = str(error).partition(" failed: ")[2]
            raise HarnessError(
                f"--filter takes MLflow's syntax, such as \"params.algo = 'sarsa'\". {reason}"
            ) from None
        runs = [run for run in found if run.tags.get(KIND) == "run" and run.status == "FINISHED"]
        if not runs:
            raise HarnessError(f"No finished run in {store.address} matches {filter_string}.")
        return runs
    if ids:
        named = [store.find(prefix) for prefix in ids]
    elif latest := store.latest(f"tags.{KIND} = 'sweep' AND tags.{COMPLETE} LIKE 'F%'"):
        named = [latest]
    else:
        raise HarnessError(f"{store.address} holds no finished sweep. Give run ids or --filter.")
    runs = [run for entry in named for run in _members(store, entry)]
    if not runs:
        raise HarnessError("That sweep has no finished runs.")
    return list({run.id: run for run in runs}.values())


def _members(store: Store, run: StoredRun) -> list[StoredRun]:
    if run.tags.get(KIND) != "sweep":
        return [run]
    if COMPLETE not in run.tags:
        raise HarnessError(f"Sweep {run.id[:8]} didn't finish. Run its command again.")
    return store.by_ids(json.loads(store.read(run, MEMBERS)))
