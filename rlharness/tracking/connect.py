"""Opens the store at an address. Importing this imports MLflow."""

import socket
from urllib.parse import urlsplit

import requests
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from rlharness.tracking import sqlite
from rlharness.tracking.address import Address, StoreError

PATIENCE = 4  # seconds
_DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


def client_for(address: Address) -> MlflowClient:
    if address.database:
        return sqlite.open_store(address.database, default=address.uri is None)
    assert address.uri is not None
    parts = urlsplit(address.uri)
    try:
        if parts.scheme in ("http", "https"):
            requests.get(
                f"{address.uri.rstrip('/')}/health", timeout=PATIENCE, allow_redirects=False
            )
        elif (port := _DATABASE_PORTS.get(parts.scheme.partition("+")[0])) and parts.hostname:
            socket.create_connection((parts.hostname, parts.port or port), PATIENCE).close()
    except requests.exceptions.SSLError:
        pass  # it answered, and MLflow has its own certificate settings
    except OSError:
        raise StoreError(f"The tracking server at {address} doesn't answer.") from None
    return MlflowClient(address.uri)


def experiment_id(client: MlflowClient, address: Address) -> str:
    """Creates the experiment if it is new."""
    # Without that kind, the UI's menus are those for language models.
    location, tags = None, {"mlflow.experimentKind": "custom_model_development"}
    if address.database:
        location = sqlite.artifact_root(address.database)
        tags.update([sqlite.OURS])
    elif not str(address.uri).startswith(("http", "databricks")):  # a bare database
        location = (address.outputs / "artifacts").as_uri()
    if (found := client.get_experiment_by_name(address.experiment)) is None:
        try:
            return client.create_experiment(address.experiment, location, tags)
        except MlflowException:  # another command may have got there first
            if (found := client.get_experiment_by_name(address.experiment)) is None:
                raise
    if found.lifecycle_stage != "active":
        raise StoreError(
            f"The experiment {address.experiment} was deleted from {address}. "
            "Restore it, or set tracking.experiment to another name."
        )
    return str(found.experiment_id)
