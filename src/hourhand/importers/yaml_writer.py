"""YAML that reads well in a diff and gives back exactly the same text."""

import re
from typing import Any

import yaml

# libyaml escapes emoji, and will not put them in a block. They pass through it under this mark.
_MARK = "\ue000"
_HIDDEN = re.compile(f"[{_MARK}\U00010000-\U0010ffff]")
_MARKED = re.compile(f"{_MARK}([0-9a-f]{{6}})")
_ODD_BREAK = re.compile("[\x85\u2028\u2029]")
_NEVER_FOLD = 2**30


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = "|" if "\n" in text else None
    if not text.isascii():
        style = '"' if _ODD_BREAK.search(text) else style
        text = _HIDDEN.sub(lambda found: f"{_MARK}{ord(found[0]):06x}", text)
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style=style)


def _list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    short = not any(isinstance(item, dict) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=short)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)
# Other readers take these for numbers, so they are quoted too.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?[0-9.][0-9.:]*([eE][-+]?[0-9]+)?$|0o[0-7]+$"),
    list("+-.0123456789"),
)


def dump(value: object) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NEVER_FOLD)
    # libyaml ends the document after a block that keeps its blank lines, which nothing needs.
    if text.endswith("\n...\n"):
        text = text.removesuffix("...\n")
    return _MARKED.sub(lambda found: chr(int(found[1], 16)), text)
