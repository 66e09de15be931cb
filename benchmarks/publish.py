"""The saved figures, put into the documentation."""

from pathlib import Path

from benchmarks.chart import chart
from benchmarks.figure import Figure
from benchmarks.results import Results
from benchmarks.table import table

DOCS = Path(__file__).parents[1] / "docs"
MARKER = "<!-- figures -->"


def publish(results: Results, docs: Path = DOCS) -> None:
    saved = [Figure(**one) for entry in results.values() for one in entry["figures"]]
    figures = [figure for figure in saved if not figure.detail]
    image, page = docs / "images" / "performance.svg", docs / "performance.md"
    image.parent.mkdir(exist_ok=True)
    image.write_text(chart(figures), encoding="utf-8")
    section = [
        "![Throughput beside each reference](images/performance.svg)",
        table(figures),
        *_conditions(results),
    ]
    before, __, after = page.read_text(encoding="utf-8").split(MARKER)
    body = "\n\n".join(["", *section, ""])
    page.write_text(MARKER.join([before, body, after]), encoding="utf-8")


def _conditions(results: Results) -> list[str]:
    """One sentence for each set-up, naming its workloads if there are several."""
    set_ups: dict[str, list[str]] = {}
    for name, entry in results.items():
        versions = ", ".join(map(" ".join, entry["versions"].items()))
        set_ups.setdefault(f"{entry['hardware']}, with {versions}", []).append(f"`{name}`")
    return [
        f"Measured on {set_up}{': ' + ', '.join(names) if len(set_ups) > 1 else ''}."
        for set_up, names in set_ups.items()
    ]
