"""The SQLite database: durable transactions, and read queries that do not block them."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tbm.errors import TbmError
from tbm.station.storage.migrations import SCHEMA_VERSION, migrate_schema

DATABASE_FILE = "records.sqlite"


class StoreError(TbmError):
    """A write to the store failed. The verdict of the affected frame must not be published."""


class Database:
    """One lock-protected write connection and a pool of read connections.

    In WAL mode readers do not block the writer, so a slow query delays no verdict.
    """

    def __init__(self, directory: Path) -> None:
        self.path = directory / DATABASE_FILE
        self._write_error: str | None = None
        self._write_lock = threading.RLock()
        self._writing_thread: int | None = None
        self._idle_readers: list[sqlite3.Connection] = []
        with ExitStack() as stack:
            try:
                # SQLite's lock works on every system and dies with its process. It is taken on a file of its own, so
                # that other programs can still read the records.
                lock_connection = sqlite3.connect(directory / "station.lock", timeout=2, check_same_thread=False)
                stack.callback(lock_connection.close)
                lock_connection.execute("BEGIN EXCLUSIVE")
                self._writer = self._connect()
                stack.callback(self._writer.close)
                self._initialize_schema()
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise TbmError(
                        f"{directory}: another station is using this store; use a separate store directory per station"
                    ) from error
                raise TbmError(f"{self.path}: cannot be opened as a station's records: {error}") from error
            self._open_files = {path: path.stat() for path in (self.path, directory / f"{DATABASE_FILE}-wal")}
            self._exit_stack = stack.pop_all()

    @property
    def error_message(self) -> str | None:
        """Why records cannot be written: the files are gone, or the latest write failed."""
        try:
            self._check_files()
        except StoreError as error:
            return str(error)
        return self._write_error

    def execute_sql(self, sql: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
        """Uses the write connection inside `lock_writer` or `begin_transaction`, and a read connection elsewhere."""
        if self._writing_thread == threading.get_ident():
            return self._writer.execute(sql, values).fetchall()
        with self._borrow_reader() as reader:
            return reader.execute(sql, values).fetchall()

    def query_scalar(self, sql: str, values: Sequence[Any] = ()) -> Any:
        """Returns the first column of the first row, or None if there is no row."""
        return next((row[0] for row in self.execute_sql(sql, values)), None)

    def select_newest(self, table: str, conditions: dict[str, Any], limit: int) -> list[sqlite3.Row]:
        """Returns up to `limit` rows of `table` by descending id.

        `conditions` maps SQL expressions with one placeholder to their values. Those whose value is None are
        ignored.
        """
        active_conditions = {sql: value for sql, value in conditions.items() if value is not None}
        where = " AND ".join(active_conditions) or "1"
        return self.execute_sql(
            f"SELECT * FROM {table} WHERE {where} ORDER BY id DESC LIMIT ?", [*active_conditions.values(), limit]
        )

    @contextmanager
    def lock_writer(self) -> Iterator[None]:
        """Gives the calling thread exclusive use of the write connection. Reentrant."""
        with self._write_lock:
            previous_thread = self._writing_thread
            self._writing_thread = threading.get_ident()
            try:
                yield
            finally:
                self._writing_thread = previous_thread

    @contextmanager
    def begin_transaction(self, clears_error: bool = True) -> Iterator[None]:
        """Commits the block atomically. Raises StoreError on an SQLite error or an OSError inside it.

        Pass `clears_error=False` for a small write whose success does not show that a record would fit.
        """
        with self.lock_writer():
            self._check_files()
            try:
                with self._writer:
                    yield
            except (sqlite3.Error, OSError) as error:
                self._write_error = f"{self.path.parent}: cannot record: {getattr(error, 'strerror', None) or error}"
                raise StoreError(self._write_error) from error
            self._check_files()
            if clears_error:
                self._write_error = None

    def close(self) -> None:
        with self._write_lock:
            while self._idle_readers:
                self._idle_readers.pop().close()
            self._exit_stack.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        return connection

    def _initialize_schema(self) -> None:
        with self.lock_writer():
            version = self.query_scalar("PRAGMA user_version")
            if version > SCHEMA_VERSION:
                cause = f"schema version {version} needs a newer tbm; this one reads up to {SCHEMA_VERSION}"
                raise TbmError(f"{self.path}: {cause}")
            if version == 0 and self.query_scalar("SELECT count(*) FROM sqlite_master"):
                raise TbmError(f"{self.path}: this is another program's database; choose another store directory")
            self._writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
            migrate_schema(self._writer, version)
            self.query_scalar("SELECT count(*) FROM sqlite_master")  # The first read in WAL mode creates the -wal file.

    @contextmanager
    def _borrow_reader(self) -> Iterator[sqlite3.Connection]:
        try:
            reader = self._idle_readers.pop()
        except IndexError:
            self._check_files()  # Connecting would create an empty database in place of a deleted one.
            reader = self._connect()
            reader.execute("PRAGMA query_only = ON")
        try:
            yield reader
        finally:
            self._idle_readers.append(reader)

    def _check_files(self) -> None:
        """Raises StoreError if an open file was unlinked: POSIX accepts writes to it, and discards them at exit."""
        for path, opened_status in self._open_files.items():
            try:
                is_same_file = os.path.samestat(path.stat(), opened_status)
            except OSError:
                is_same_file = False
            if not is_same_file:
                raise StoreError(f"{path}: cannot record: it was deleted, moved or replaced; restart the station")
