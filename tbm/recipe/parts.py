"""Grouping of frames into parts by file name, and aggregation of their verdicts."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tbm.imaging.io import is_image_name
from tbm.structures.result import VERDICTS_BY_SEVERITY, Verdict

MAX_WILDCARD_COUNT = 3
_PLACEHOLDER_PATTERN = re.compile(r"(\{part\}|\{view\}|\*)")


def check_pattern(pattern: str, views: Sequence[str]) -> None:
    if pattern.count("{part}") != 1 or pattern.count("{view}") != bool(views):
        expected = "{part} and {view} once each" if views else "{part} once, and no {view} since no [[view]] is listed"
        raise ValueError(f"pattern: expected {expected}")
    if set("{}") & set(_PLACEHOLDER_PATTERN.sub("", pattern)) or pattern.count("*") > MAX_WILDCARD_COUNT:
        raise ValueError(
            f"pattern: besides plain text it may hold {{part}}, {{view}}, ? and up to {MAX_WILDCARD_COUNT} of *"
        )


def parse_frame_path(pattern: str, views: Sequence[str], file: str) -> tuple[str | None, str | None]:
    """Returns the part id and view from the end of the path `file`, or (None, None) if `pattern` does not match.

    The pattern is tried with and without the image suffix.
    """
    pattern = pattern.replace("\\", "/")
    name = "/".join(file.replace("\\", "/").split("/")[-1 - pattern.count("/") :])
    candidates = (name.rpartition(".")[0], name) if is_image_name(name) else (name,)
    # Try the longest view first: otherwise `wall` would match the frames of `inner_wall`.
    for view in sorted(views, key=len, reverse=True) or [""]:
        for text in candidates:
            if part := _match_part(_PLACEHOLDER_PATTERN.split(pattern), view, text):
                return part, view or None
    return None, None


def _match_part(tokens: Sequence[str], view: str, text: str) -> str | None:
    """What `{part}` matches if `tokens` match all of `text`, ignoring case; otherwise None.

    `{part}` is greedy and not empty, `*` is lazy, `?` is one character, and none matches a slash. A regular
    expression would backtrack in O(n^4); this takes time linear in `len(text)`. A backward pass finds the indices at
    which each token may end, and a forward pass chooses among them.
    """
    spans_by_token = []
    valid_ends = {len(text)}
    for token in reversed(tokens):
        spans = _find_spans(token, view, text, valid_ends)
        if not spans:
            return None
        spans_by_token.append((token, spans))
        valid_ends = set(spans)
    if 0 not in valid_ends:
        return None
    start = 0
    for token, spans in reversed(spans_by_token):
        if token == "{part}":
            return text[start : spans[start]]
        start = spans[start]
    return None


def _find_spans(token: str, view: str, text: str, valid_ends: set[int]) -> dict[int, int]:
    """For each index at which `token` can start, the one of `valid_ends` at which it prefers to end."""
    if token not in ("{part}", "*"):
        literal = view if token == "{view}" else token
        escaped_literal = re.escape(literal) if token == "{view}" else "[^/]".join(map(re.escape, literal.split("?")))
        expression = re.compile(escaped_literal, re.IGNORECASE)
        spans = {end - len(literal): end for end in valid_ends if end >= len(literal)}
        return {start: end for start, end in spans.items() if expression.match(text, start)}
    spans = {}
    preferred_end = None
    for start in range(max(valid_ends), -1, -1):
        if text.startswith("/", start):
            preferred_end = None
        if start in valid_ends and (token == "*" or preferred_end is None):
            preferred_end = start
        if preferred_end is not None and (token == "*" or preferred_end > start):
            spans[start] = preferred_end
    return spans


def get_worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    """Returns the most severe of `verdicts` (ERROR, NOK, REVIEW, OK), or ERROR if there are none."""
    return min(verdicts, key=VERDICTS_BY_SEVERITY.index, default=Verdict.ERROR)


def judge_part(views: Sequence[str], verdicts_by_view: Mapping[str, Verdict]) -> tuple[Verdict, tuple[str, ...]]:
    """Returns a part's verdict, and a reason for each view that is not OK. If one of `views` is missing, it is ERROR.

    `verdicts_by_view` holds the worst verdict of each view or, without views, each frame's verdict by file name.
    """
    missing_views = [view for view in views if view not in verdicts_by_view]
    reasons = [f"{view}: no frame" for view in missing_views]
    reasons += [f"{view}: {verdict}" for view, verdict in verdicts_by_view.items() if verdict != Verdict.OK]
    return Verdict.ERROR if missing_views else get_worst_verdict(map(Verdict, verdicts_by_view.values())), tuple(
        reasons
    )


def judge_frames(
    views: Sequence[str], frames: Iterable[tuple[str | None, str, Verdict]]
) -> tuple[Verdict, tuple[str, ...]]:
    """`judge_part` from the view, file and verdict of each of a part's frames."""
    verdicts_by_view: dict[str, Verdict] = {}
    for view, file, verdict in frames:
        verdicts_by_view[view or file] = get_worst_verdict([verdict, verdicts_by_view.get(view or file, Verdict.OK)])
    return judge_part(views, verdicts_by_view)
