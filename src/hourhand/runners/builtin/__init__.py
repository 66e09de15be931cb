"""The built-in backend. Importing it is cheap: pydantic-ai is loaded on the first turn."""

from hourhand.runners.builtin.backend import Builtin

__all__ = ["Builtin"]
