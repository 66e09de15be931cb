"""`python -m tests.support.catalogues` brings the .po files in step with the source."""

import ast
from functools import cache

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_dir
from jinja2.ext import babel_extract

from hourhand.i18n import CATALOGUES, LOCALES

SOURCE = CATALOGUES.parent
TRANSLATED = [name for name in LOCALES.values() if name != "en"]
KEYWORDS = {"_": (1,), "ngettext": (1, 2)}

_HEADER = """\
# Hourhand's messages, translated from English by a language model.
# To add new messages and drop old ones: python -m tests.support.catalogues
msgid ""
msgstr ""
"Language: {name}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: nplurals=1; plural=0;\\n"

"""


def python_calls(source, keywords, comment_tags, options):
    """A Babel extractor. Babel's own loses some calls that are nested in the values of others."""
    for node in ast.walk(ast.parse(source.read())):
        if isinstance(node, ast.Call) and (name := getattr(node.func, "id", None)) in keywords:
            literals = [arg.value if isinstance(arg, ast.Constant) else None for arg in node.args]
            yield node.lineno, name, tuple(literals), []


EXTRACTORS = {"py": python_calls, "html": babel_extract}


@cache
def messages():
    """Every message in the source: a string, or a singular and a plural."""
    methods = [(f"**.{suffix}", extractor) for suffix, extractor in EXTRACTORS.items()]
    found = extract_from_dir(SOURCE, methods, {"**.html": {"silent": "false"}}, KEYWORDS)
    return {message for _file, _line, message, *_rest in found}


def forms(message):
    return (message,) if isinstance(message, str) else message


def read(name):
    """Translations by message. These languages have one form for every count."""
    with (CATALOGUES / f"{name}.po").open("rb") as source:
        catalogue = pofile.read_po(source, locale=name, abort_invalid=True)
    return {entry.id: forms(entry.string)[0] for entry in catalogue if entry.id}


def write(name, translations):
    catalogue = Catalog(locale=name)
    for message in sorted(messages(), key=forms):
        text = translations.get(message, "")
        catalogue.add(message, text if isinstance(message, str) else (text,)).flags.clear()
    # Babel's own header has dates, which would change the file at every update.
    entries = "".join(pofile.generate_po(catalogue, omit_header=True, width=None))
    content = _HEADER.format(name=name) + entries.rstrip() + "\n"
    (CATALOGUES / f"{name}.po").write_text(content, encoding="utf-8", newline="\n")


def missing(translations):
    return sorted((one for one in messages() if not translations.get(one)), key=forms)


def main():
    for name in TRANSLATED:
        translations = read(name)
        write(name, translations)
        lacking = missing(translations)
        print(f"{name}: {len(lacking)} of {len(messages())} messages need a translation")
        for message in lacking:
            print(f"  {message!r}")


if __name__ == "__main__":
    main()
