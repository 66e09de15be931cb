"""What can be asked of an install with a history. Each module's `calls` gives them by label."""

from collections.abc import Callable

Calls = dict[str, Callable[[], object]]
