"""The `hourhand` command."""

import sys


def main() -> None:
    from hourhand.config import DataFolder
    from hourhand.server.main import serve
    from hourhand.settings import load_settings

    folder = DataFolder.locate()
    serve(folder, load_settings(folder, port=int(sys.argv[-1])))
