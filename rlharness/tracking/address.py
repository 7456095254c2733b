"""Where runs are stored."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlharness.errors import HarnessError

OUTPUTS = "outputs"
# MLflow reads these when it is imported. Its defaults contact hosts that the user never named,
# and retry an unreachable server for minutes.
MLFLOW_SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
}


class StoreError(HarnessError):
    """The store couldn't be reached, read or written."""


def configure_mlflow() -> None:
    for name, value in MLFLOW_SETTINGS.items():
        os.environ.setdefault(name, value)


def redacted(text: str) -> str:
    text = re.sub(r"(://[^/:\s]*:|(?<![^\s='\"])[\w.-]+:(?![/'\"]))\S*@", r"\1***@", text)
    return re.sub(r"([?&]password=)[^&\s'\"]*", r"\1***", text)


@dataclass(frozen=True)
class Address:
    home: Path  # the directory that the command was given in
    given_uri: str | None = None
    given_experiment: str | None = None

    @classmethod
    def of(cls, home: Path, tracking: Mapping[Any, Any]) -> Address:
        given = [tracking.get(key) for key in ("uri", "experiment")]
        return cls(home, *(None if value is None else str(value) for value in given))

    @property
    def outputs(self) -> Path:
        return self.home / OUTPUTS

    @property
    def uri(self) -> str | None:
        """None for the default store."""
        from_environment = os.environ.get("MLFLOW_TRACKING_URI") or None
        if from_environment and redacted(from_environment) == self.given_uri:
            return from_environment  # which has the password that *** stands for
        return self.given_uri or from_environment

    @property
    def experiment(self) -> str:
        return self.given_experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or "rlharness"

    @property
    def database(self) -> Path | None:
        """The SQLite file, or None for a server."""
        if self.uri is None:
            return self.outputs / "mlflow.db"
        if self.uri.startswith("sqlite:///"):
            if "?" in (path := self.home / self.uri.removeprefix("sqlite:///")).name:
                raise HarnessError(
                    f"The SQLite store {self} takes no options. End it before the ?."
                )
            return path
        return None

    def __str__(self) -> str:
        return redacted(self.uri) if self.uri else f"{OUTPUTS}/mlflow.db"
