"""A worker's own connection to the served build. This runs as the server starts, so it imports next to nothing."""

import sqlite3
from pathlib import Path

from diceatlas.dataset import layout
from diceatlas.errors import FailedError

connections: list[sqlite3.Connection] = []


def pin(path: Path, build_id: str) -> None:
    """Opens the database, and refuses it if it is no longer the build that is served."""
    try:
        connection = layout.open_read_only(path)
        (found,) = connection.execute("SELECT build_id FROM dataset_info").fetchone()
    except sqlite3.Error:
        found = None
    if found != build_id:
        raise FailedError(f"{path} was rebuilt after the site opened it. Start the site again.")
    connections.append(connection)
