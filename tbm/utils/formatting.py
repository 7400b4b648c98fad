"""Number formatting for messages and reports."""


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_number(value: float) -> str:
    """Formats `value` with three significant digits, and without an exponent from 1e-4 up to 1e6."""
    return f"{float(f'{value:.3g}'):g}"


def format_percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{format_number(100 * fraction)}%"
