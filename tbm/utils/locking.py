"""Output consistency: exclusive file locks, and deferral of SIGINT between related writes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

lazy import filelock

from tbm.errors import TbmError

LOCK_FILE = ".tbm.lock"


def lock_output_directory(output_directory: Path) -> AbstractContextManager[None]:
    """Creates `output_directory` and locks it. Raises TbmError if another run holds the lock.

    The operating system releases the lock when its process ends, so a killed run never blocks the next one.
    """
    return _hold_lock(output_directory / LOCK_FILE, output_directory, timeout_seconds=0)


def lock_output_path(path: Path, timeout_seconds: float = 0) -> AbstractContextManager[None]:
    """`lock_output_directory` for a file, or for a directory that must stay empty: the lock file is beside `path`."""
    resolved_path = path.resolve()
    return _hold_lock(resolved_path.parent / f".{resolved_path.name}{LOCK_FILE}", path, timeout_seconds)


@contextmanager
def _hold_lock(lock_path: Path, output_path: Path, timeout_seconds: float) -> Iterator[None]:
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(lock_path, timeout=timeout_seconds).acquire()
    except filelock.Timeout as error:
        raise TbmError(f"{output_path}: another tbm run is writing to it. Wait, or choose another path.") from error
    with lock:
        try:
            yield
        finally:
            # Safe while the lock is held, since filelock rejects a lock on an unlinked file. Windows refuses this.
            with suppress(OSError):
                lock_path.unlink()


@contextmanager
def defer_interrupt() -> Iterator[None]:
    """Delivers a SIGINT (Ctrl-C) that arrives inside the block at the end of the block."""
    handler = signal.getsignal(signal.SIGINT)
    # Python runs signal handlers in the main thread only, and cannot restore a handler that it did not install.
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    received_signals: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: received_signals.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received_signals:
            signal.raise_signal(signal.SIGINT)
