"""The process group of a run under torchrun. Every function also works in a single process."""

import logging
import os

import torch
from torch import distributed


def is_distributed() -> bool:
    return bool(distributed.is_available() and distributed.is_initialized())


def get_rank() -> int:
    return distributed.get_rank() if is_distributed() else 0


def get_world_size() -> int:
    return distributed.get_world_size() if is_distributed() else 1


def is_main_process() -> bool:
    return get_rank() == 0


def initialize_process_group() -> None:
    """Connects this process to the other ranks, if torchrun started it."""
    if "RANK" not in os.environ or is_distributed():
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    use_nccl = torch.cuda.is_available() and distributed.is_nccl_available()
    distributed.init_process_group("nccl" if use_nccl else "gloo")
    if not is_main_process():
        # Every rank logs the same messages.
        logging.getLogger("tbm.training").setLevel(logging.ERROR)


def destroy_process_group() -> None:
    if is_distributed():
        wait_for_ranks()
        distributed.destroy_process_group()


def wait_for_ranks() -> None:
    if is_distributed():
        distributed.barrier()


def broadcast_object[T](value: T) -> T:
    """Returns the `value` that rank 0 passed."""
    values = [value]
    if is_distributed():
        distributed.broadcast_object_list(values)
    return values[0]
