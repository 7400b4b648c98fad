"""The values that the station and the PLC exchange. The numbers are part of the documented register map."""

from enum import IntEnum
from typing import NamedTuple

MAX_REGISTER_VALUE = 65535
MAX_PART_ID_LENGTH = 40


class State(IntEnum):
    NOT_READY = 0
    READY = 1
    BUSY = 2
    FAULT = 3


class VerdictCode(IntEnum):
    """Ordered by severity. OK is the only pass."""

    NONE = 0
    OK = 1
    NOK = 2
    REVIEW = 3
    ERROR = 4


class ErrorCode(IntEnum):
    """The cause of an ERROR verdict or of the FAULT state."""

    NONE = 0
    INSPECTION_FAILED = 1
    TIMEOUT = 2
    TRIGGER_OVERRUN = 3
    NOT_READY = 4
    PRODUCT_NOT_LOADED = 5
    INVALID_PART_ID = 6
    RESTARTED = 7
    STALLED = 8


class Outputs(NamedTuple):
    """One consistent snapshot of what the PLC reads, in the order of the input registers."""

    state: State
    heartbeat: int
    result_id: int
    verdict: VerdictCode
    active_product: int
    drift_warning_count: int
    error_code: ErrorCode
