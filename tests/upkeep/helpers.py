import subprocess
from contextlib import closing

from hourhand.clock import system_clock
from hourhand.config import DataFolder
from hourhand.settings import Settings
from hourhand.store import copying
from hourhand.store.install import connect
from tests.support.process import COMMAND, environment


def hourhand(home, *arguments, expect=0, stdin="", **env):
    """The real command, as a user whose own home is beside the data folder."""
    env = environment(home, **{"HOME": str(home.parent), **env})
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, env=env, input=stdin, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def contents(home, database_url=None):
    """Every row of every table."""
    db = connect(DataFolder(home), Settings(database_url=database_url), system_clock)
    with closing(db), db.read() as tx:
        layout, tables = copying.survey(tx), {}
        for name, rows in copying.batches(tx, layout):
            columns = layout.tables[name].columns
            tables.setdefault(name, []).extend(dict(zip(columns, row, strict=True)) for row in rows)
    return {
        name: sorted(rows, key=lambda row: str(row.get("id", row))) for name, rows in tables.items()
    }


def files(root):
    found = [path for path in root.rglob("*") if path.is_file() and path.name != "server.lock"]
    return {str(path.relative_to(root)): path.read_bytes() for path in found}
