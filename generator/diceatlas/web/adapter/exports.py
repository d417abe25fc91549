"""Sends every row of a statement. It is refused before the first byte, or else whole, or else visibly broken."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from datasette import Response
from datasette.utils import add_cors_headers

from diceatlas.processes.worker import Limits, OutOfTimeError, WorkerDiedError
from diceatlas.web.adapter.database import OUT_OF_MEMORY
from diceatlas.web.adapter.mount import Mount
from diceatlas.web.limits import SQL_MEGABYTES, TooHeavyError
from diceatlas.web.replies import PageError
from diceatlas.web.sql.formats import Csv, ExportFormat
from diceatlas.web.sql.statements import Statement
from diceatlas.web.workers import sql_jobs
from diceatlas.web.workers.pool import Queue

# Held back before the first byte, so that an export that fails early is refused in words.
_FIRST_BYTES = 2**20
# Processor time from one piece to the next. Before the first piece, that has to cover sorting.
_SECONDS_A_PIECE = 30
_SECONDS_FOR_A_STALLED_READER = 30
_SECONDS_IN_ALL = 1800
_FAILURES = (sqlite3.Error, OutOfTimeError, MemoryError, WorkerDiedError)


@dataclass(frozen=True)
class Export:
    """One download of a statement's rows."""

    mount: Mount
    statement: Statement
    shape: ExportFormat
    headers: dict[str, str]

    async def respond(self, request: Any, send: Any) -> Any:
        if self.mount.datasette.cors:
            add_cors_headers(self.headers)
        try:
            if (body := await self._if_small()) is not None:
                return Response(body, headers=self.headers, content_type=self.headers.pop("content-type"))
            await self._stream(request, send)
        except _FAILURES as error:
            raise self._refusal(error) from None
        return None

    async def _if_small(self) -> bytes | None:
        database = self.mount.database
        try:
            with suppress(TooHeavyError):
                job = partial(sql_jobs.export_whole, self.statement, self.shape, _FIRST_BYTES)
                return await database.try_quickly(job, self.statement)
        except sqlite3.OperationalError as error:
            if not database.needs_another_plugin(error):
                raise
            fetched = await database.fetch_with_plugins(self.statement, None)
            return b"".join(self.shape.pieces(fetched.columns, fetched.rows))
        return None

    def _refusal(self, error: Exception) -> PageError:
        if isinstance(error, sqlite3.Error):
            return PageError(str(error))
        slow = f"No rows came within {_SECONDS_A_PIECE} seconds. Filter the query first."
        cause, downloads = (
            slow if isinstance(error, OutOfTimeError) else OUT_OF_MEMORY,
            self.mount.atlas.url("/downloads"),
        )
        return PageError(f"{cause} Every table is whole in the files at {downloads}.")

    async def _stream(self, request: Any, send: Any) -> None:
        job = partial(sql_jobs.export, self.statement, self.shape, _SECONDS_A_PIECE)
        limits = Limits(_SECONDS_A_PIECE, SQL_MEGABYTES)
        async with aclosing(self.mount.workers.stream(Queue.EXPORT, job, limits)) as pieces:
            first = bytearray()
            async for piece in pieces:
                first += piece
                if len(first) > _FIRST_BYTES:
                    break
            headers = [(name.lower().encode(), value.encode()) for name, value in self.headers.items()]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            try:
                if request.method != "HEAD":
                    async with asyncio.timeout(_SECONDS_IN_ALL):
                        await self._send_body(bytes(first), pieces, send)
            except (*_FAILURES, TimeoutError, OverflowError) as error:
                # Without its last chunk, the server drops the connection, and the client reports a broken transfer.
                logging.getLogger(__name__).warning("An export was broken off: %r", error)
                return
        await send({"type": "http.response.body", "body": b""})

    async def _send_body(self, piece: bytes | None, rest: AsyncIterator[bytes], send: Any) -> None:
        most, sent = self.mount.datasette.setting("max_csv_mb") * 2**20 if isinstance(self.shape, Csv) else 0, 0
        while piece is not None:
            sent += len(piece)
            if most and sent > most:
                raise OverflowError("the CSV passed max_csv_mb")
            async with asyncio.timeout(_SECONDS_FOR_A_STALLED_READER):
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            piece = await anext(rest, None)
