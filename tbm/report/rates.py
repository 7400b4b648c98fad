"""Escape and false-reject rates as text."""

from tbm.evaluation.parts import PartRates
from tbm.evaluation.rates import Rate
from tbm.utils.formatting import format_count, format_percent


def format_rates(rates: PartRates) -> list[str]:
    """Returns one line per rate, with its confidence bounds."""
    return [
        _format_rate("Escapes", rates.escape_rate, "bad part"),
        _format_rate("False rejects", rates.false_reject_rate, "good part"),
    ]


def format_rate_notices(rates: PartRates) -> list[str]:
    """Returns one notice per special case that occurs in `rates`."""
    cases = (
        (
            "Not in the escape rate, for a view that is missing or was not inspected",
            rates.incomplete_bad_count,
            "bad part",
        ),
        (
            "Among the false rejects, for a view that is missing or was not inspected",
            rates.incomplete_good_count,
            "good part",
        ),
        ("Stopped by luck, with none of the labelled defects found", rates.unmatched_reject_count, "bad part"),
    )
    return [f"{description}: {format_count(count, noun)}." for description, count, noun in cases if count]


def _format_rate(title: str, rate: Rate, noun: str) -> str:
    if not rate.part_count:
        return f"{title}: unknown, with no {noun} to count."
    return (
        f"{title}: {rate.failure_count} of {format_count(rate.part_count, noun)}, {format_percent(rate.value)}; at "
        f"{format_percent(rate.confidence)} confidence {' to '.join(map(format_percent, rate.interval))}, "
        f"or one-sided at most {format_percent(rate.upper_bound)}."
    )
