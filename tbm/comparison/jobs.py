"""Runs training jobs in parallel, each in a process that is pinned to a separate set of cores.

Do not import torch here: a worker imports this module before its CPU affinity is set, and torch sizes its thread pool
at import.
"""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout
from multiprocessing.queues import SimpleQueue
from pathlib import Path

from tbm.errors import TbmError
from tbm.utils.system import get_usable_cores

logger = logging.getLogger(__name__)


def run_in_parallel(tasks: Mapping[Path, Callable[[], None]], job_count: int) -> None:
    """Runs `job_count` of `tasks` at a time. Each task's key is the log file that its output is appended to."""
    cores = get_usable_cores()
    context = multiprocessing.get_context("spawn")
    if job_count > len(cores):
        raise TbmError(f"cannot run {job_count} jobs: each job needs a core, and {len(cores)} are available")
    core_sets = context.SimpleQueue()
    cores_per_job = len(cores) // job_count
    for job_index in range(job_count):
        core_sets.put(cores[job_index * cores_per_job : (job_index + 1) * cores_per_job])
    with ProcessPoolExecutor(job_count, context, _initialize_worker, (core_sets,)) as pool:
        log_paths = {pool.submit(_run_with_log_file, task, log_path): log_path for log_path, task in tasks.items()}
        try:
            for completed_count, future in enumerate(as_completed(log_paths), 1):
                future.result()
                logger.info("%d of %d done: %s", completed_count, len(log_paths), log_paths[future])
        except BrokenProcessPool as error:
            raise TbmError("a job was killed, possibly for lack of memory. Rerun with fewer jobs to resume.") from error
        finally:
            pool.shutdown(cancel_futures=True)


def _initialize_worker(core_sets: SimpleQueue[list[int]]) -> None:
    cores = core_sets.get()
    os.environ["OMP_NUM_THREADS"] = str(len(cores))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, cores)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exits when the parent process ends, so that no orphaned worker writes to a run that a later command resumes."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_with_log_file(task: Callable[[], None], log_path: Path) -> None:
    """Runs `task` in a worker, and appends its stdout and its `tbm` log records to `log_path`."""
    log_path.parent.mkdir(parents=True, exist_ok=True)
    package_logger = logging.getLogger("tbm")
    package_logger.setLevel(logging.INFO)
    package_logger.propagate = False
    with log_path.open("a", encoding="utf-8") as log_file, redirect_stdout(log_file):
        handler = logging.StreamHandler(log_file)
        package_logger.addHandler(handler)
        try:
            task()
        finally:
            package_logger.removeHandler(handler)
