"""Outside programs and shared data: absent means a skip with its reason, and in CI a failure."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"


def lacking(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, *also_in):
    folders = [os.environ["PATH"], ROOT / ".tools" / "node_modules" / ".bin", *also_in]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or lacking(f"{name} is not installed")


def shared(name):
    path = SHARED_DATA / name
    return path if path.exists() else lacking(f"../shared/data/{name} is absent")
