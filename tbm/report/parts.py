"""The records of parts.jsonl."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tbm.recipe import judge_frames
from tbm.structures.result import Result, Verdict


class PartRecordBuilder:
    """Groups the file, view, verdict and reasons of each frame by part."""

    def __init__(self, views: Sequence[str]) -> None:
        self._views = views
        self._frames_by_part: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add_frame(self, result: Result, line_number: int) -> None:
        """`line_number` is the frame's line in results.jsonl, from 1. A frame without a part is ignored."""
        if result.part is not None:
            reasons = [result.cause] if result.cause else list(map(str, result.reasons))
            self._frames_by_part[result.part].append(
                {
                    "file": result.file,
                    "line": line_number,
                    "view": result.view,
                    "verdict": result.verdict,
                    "reasons": reasons,
                }
            )

    def build_records(self, is_interrupted: bool = False) -> list[dict[str, Any]]:
        """Returns one record per part. If the run `is_interrupted`, no part is OK: it may have uninspected frames."""
        records = []
        for part, frames in self._frames_by_part.items():
            verdict, reasons = judge_frames(
                self._views, [(frame["view"], frame["file"], frame["verdict"]) for frame in frames]
            )
            if is_interrupted and verdict is Verdict.OK:
                verdict = Verdict.ERROR
                reasons = ("the run stopped early, so the part may have more frames",)
            records.append({"part": part, "verdict": verdict, "reasons": list(reasons), "frames": frames})
        return records
