"""The product as users get it. Dependencies are borrowed from this environment, for speed."""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import httpx
import pytest

from tests.support import process
from tests.support.api import script
from tests.support.needs import ROOT, program

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
# These are part of the interface of a declared package, which chooses their versions.
BROUGHT_BY = {
    "starlette": "fastapi",
    "pydantic-core": "pydantic",
    "markupsafe": "jinja2",
    "openai": "pydantic-ai-slim",
    "anthropic": "pydantic-ai-slim",
    "ddgs": "pydantic-ai-slim",
    "dbus-fast": "desktop-notifier",
}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    root = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "src", root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, root)
    git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
        run(*git, *step, cwd=root)
    return root


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_runs_a_task_and_serves_its_pages(origin, source, tmp_path, monkeypatch):
    env = tmp_path / "env"
    venv.create(env, symlinks=True)
    packages = next(env.glob("lib/python*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    package = f"git+{source.as_uri()}"
    if origin == "wheel":
        run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
        package = next(tmp_path.glob("*.whl"))
    run(
        env / "bin/python",
        *PIP[1:],
        "install",
        *OFFLINE,
        "--ignore-installed",
        "--no-compile",
        package,
    )
    monkeypatch.chdir(tmp_path)
    found = run(env / "bin/python", "-c", "import hourhand; print(hourhand.__file__)")
    assert Path(found.strip()).is_relative_to(env)
    assert shipped(packages / "hourhand") == shipped(source / "src/hourhand")

    monkeypatch.setattr(process, "COMMAND", [env / "bin/hourhand"])
    with process.ServerProcess(tmp_path / "home") as server:
        server.add(script("echo installed"), name="Greeting")
        assert "installed" in run(*process.COMMAND, "run", "Greeting", "--wait", env=server.env)
        with httpx.Client(
            base_url=server.url, follow_redirects=True, trust_env=False, timeout=120
        ) as browser:
            page = browser.get(server.sign_in_link).raise_for_status().text
            assert "Greeting" in page
            assets = re.findall(r'(?:href|src)="(/[^"]+\.(?:css|js)[^"]*)"', page)
            assert assets
            for asset in assets:
                browser.get(asset).raise_for_status()


def shipped(root):
    paths = [path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(root) for path in paths}


def test_every_import_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = [*project["dependencies"], *project["optional-dependencies"]["postgres"]]
    declared = {normal(re.match(r"[\w.-]+", one)[0]) for one in required}
    declared |= {name for name, bringer in BROUGHT_BY.items() if bringer in declared}
    providers, imported = packages_distributions(), set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    outside = imported - {"hourhand", *sys.stdlib_module_names}
    assert "sqlalchemy" in outside
    assert not {
        name for name in outside if not declared & set(map(normal, providers.get(name, ())))
    }


def normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()
