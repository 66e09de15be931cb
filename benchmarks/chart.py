"""Throughputs as pairs of bars, in an SVG that follows the reader's light or dark theme."""

from html import escape

from benchmarks.figure import Figure
from benchmarks.table import amount

WIDTH, MARGIN, HEAD, ROW = 760, 24, 76, 76
NAMES, LONGEST_BAR, BAR = 96, 500, 16

# It paints its own background, so it stays readable where the page's theme is not the system's.
STYLE = """
text { font: 13px system-ui, -apple-system, "Segoe UI", sans-serif; fill: #57606a }
.strong { font-weight: 600; fill: #1f2328 }
.title { font-size: 17px }
.page { fill: #ffffff; stroke: #d0d7de }
.ours { fill: #0969da }
.theirs { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  text { fill: #9198a1 }
  .strong { fill: #f0f6fc }
  .page { fill: #0d1117; stroke: #3d444d }
  .ours { fill: #4493f8 }
  .theirs { fill: #59636e }
}
"""


def chart(figures: list[Figure]) -> str:
    rates = [figure for figure in figures if figure.unit == "/s" and figure.reference]
    height = HEAD + ROW * len(rates)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        f' width="{WIDTH}" height="{height}" role="img">',
        "<title>Hourhand's throughput beside its references</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="page" x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8"/>',
        _text(MARGIN, 34, "Work done each second", "strong title"),
        _text(MARGIN, 54, "Longer is better. Each pair has its own scale."),
        *(_pair(figure, HEAD + ROW * number) for number, figure in enumerate(rates)),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _pair(figure: Figure, top: int) -> str:
    assert figure.reference
    assert figure.against
    most = max(figure.ours, figure.reference)
    ratio = amount(figure.ours / figure.reference, "×")
    return "\n".join(
        [
            _text(MARGIN, top + 12, figure.label, "strong"),
            _text(WIDTH - MARGIN, top + 12, ratio, "strong", anchor="end"),
            _bar(top + 20, "Hourhand", figure.ours, most, "ours"),
            _bar(top + 24 + BAR, figure.against, figure.reference, most, "theirs"),
        ]
    )


def _bar(top: int, name: str, rate: float, most: float, style: str) -> str:
    left, length = MARGIN + NAMES, round(LONGEST_BAR * rate / most)
    bar = f'<rect class="{style}" x="{left}" y="{top}" width="{length}" height="{BAR}" rx="2"/>'
    value = _text(left + length + 8, top + 13, amount(rate, "/s"))
    return _text(MARGIN, top + 13, name) + bar + value


def _text(x: int, y: int, words: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" class="{style}" text-anchor="{anchor}">{escape(words)}</text>'
