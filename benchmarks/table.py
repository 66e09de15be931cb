"""Figures as a Markdown table, padded so that it also reads in a terminal."""

from benchmarks.figure import Figure

HEAD = ("Workload", "Hourhand", "Reference", "Ratio", "Target", "Result")
_RESULTS = {True: "met", False: "missed", None: ""}


def table(figures: list[Figure]) -> str:
    rows = [HEAD, *map(_cells, figures)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"
    return number + unit if unit.startswith(("/", "%", "×")) else f"{number} {unit}"


def _cells(figure: Figure) -> tuple[str, ...]:
    ours = amount(figure.ours, figure.unit)
    reference = ratio = ""
    if figure.reference and figure.ratio is not None:
        reference = f"{figure.against}: {amount(figure.reference, figure.unit)}"
        ratio = amount(figure.ratio, "×")
    return figure.label, ours, reference, ratio, _target(figure), _RESULTS[figure.met]


def _target(figure: Figure) -> str:
    unit = figure.unit if figure.ratio is None else "×"
    if figure.at_least is not None:
        return f"≥ {amount(figure.at_least, unit)}"
    return "" if figure.at_most is None else f"≤ {amount(figure.at_most, unit)}"
