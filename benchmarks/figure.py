"""One measurement, its reference and its target."""

from dataclasses import dataclass, replace
from statistics import median


@dataclass(frozen=True)
class Figure:
    label: str
    ours: float
    unit: str
    against: str | None = None
    reference: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    """Targets bound the ratio where there is a reference, and otherwise our own value."""
    detail: bool = False
    """Printed and saved, but left out of the documented table."""

    @property
    def ratio(self) -> float | None:
        return self.ours / self.reference if self.reference else None

    @property
    def met(self) -> bool | None:
        judged = self.ours if self.ratio is None else self.ratio
        if self.at_least is not None:
            return judged >= self.at_least
        return None if self.at_most is None else judged <= self.at_most


def medians(figures: list[Figure]) -> list[Figure]:
    """One figure for each label, from its repeats."""
    repeats: dict[str, list[Figure]] = {}
    for figure in figures:
        repeats.setdefault(figure.label, []).append(figure)
    return [_median(same) for same in repeats.values()]


def _median(same: list[Figure]) -> Figure:
    references = [one.reference for one in same if one.reference is not None]
    return replace(
        same[0],
        ours=median(one.ours for one in same),
        reference=median(references) if references else None,
    )
