"""Numbers as the reader writes them."""

from hourhand.i18n import _, locale


def number(value: float) -> str:
    return f"{round(value):,}"


def compact(value: int) -> str:
    from babel.numbers import format_compact_decimal

    return format_compact_decimal(value, locale=locale(), fraction_digits=1)


def money(dollars: float | None) -> str:
    if dollars is None:
        return _("Unknown")
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"
