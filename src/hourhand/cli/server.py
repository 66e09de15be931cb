"""`serve`."""

from typing import Annotated

import typer

from hourhand.cli.common import given
from hourhand.config import DataFolder

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Where to listen. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one. Default: 4270."),
    ] = None,
) -> None:
    """Run the server, and print a link that signs you in once.

    Ctrl-C gives runs a few seconds to finish. Other settings come from config.toml in the data
    folder, and from HOURHAND_* variables.

    Examples:
        hourhand serve
        HOURHAND_HOME=~/hourhand-trial hourhand serve --port 0
    """
    # Help and completion load this module too, and should not wait for the server's imports.
    from hourhand.server import main
    from hourhand.settings import load_settings

    folder = DataFolder.locate()
    main.serve(folder, load_settings(folder, **given(host=host, port=port)))
