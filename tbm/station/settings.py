"""The station's settings and their defaults."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from tbm.errors import TbmError


class SettingError(TbmError):
    """The setting `key` has an invalid value. A front end can report `cause` under its own name for the key."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key} {cause}")
        self.key = key
        self.cause = cause


@dataclass(frozen=True)
class StationSettings:
    keep_gb: float = 10.0
    max_upload_mb: float = 256.0
    queue: int = 16
    part_timeout: float = 60.0
    shifts: str = "06:00,14:00,22:00"
    token: str | None = None

    def __post_init__(self) -> None:
        for name in ("keep_gb", "max_upload_mb", "queue", "part_timeout"):
            if not 0 < getattr(self, name) < 1e9:
                raise SettingError(name, f"must be more than 0, got {getattr(self, name):g}")
        self.get_shift_start(datetime.now())

    @property
    def max_frame_bytes(self) -> int:
        return round(self.max_upload_mb * 1e6)

    def get_shift_start(self, now: datetime) -> datetime:
        """Returns the start of the shift that contains `now`. Both are naive local times."""
        try:
            start_times = [time.fromisoformat(start.strip().zfill(5)) for start in self.shifts.split(",")]
        except ValueError as error:
            raise SettingError(
                "shifts", f"takes times of day, such as {StationSettings.shifts}; got '{self.shifts}'"
            ) from error
        days = (now.date(), now.date() - timedelta(days=1))
        return max(
            candidate
            for day in days
            for start in start_times
            if (candidate := datetime.combine(day, start, None)) <= now
        )
