import asyncio
import os
import signal
import socket
import stat
import subprocess
import sys
import uuid

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hourhand.domain.outcome import Reason, Status
from hourhand.runners.process import Capture, Launcher
from hourhand.runners.script import ScriptJob, run_script
from tests.support import needs
from tests.support.api import eventually
from tests.support.cli_agents import processes_marked

pytestmark = pytest.mark.anyio
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a subreaper")


@pytest.fixture
async def launcher(tmp_path):
    async with Launcher(tmp_path / "data") as launcher:
        yield launcher


@pytest.fixture
def run(launcher, tmp_path):
    async def run(source, language="bash", env=None, sandboxed=False, timeout=60, write=len):
        if sandboxed:
            needs.program("bwrap")
        folder = tmp_path / "data" / "tasks" / "one"
        job = ScriptJob(language, source, folder, env or {}, sandboxed, timeout, write)
        return await run_script(launcher, job)

    return run


either_way = pytest.mark.parametrize("sandboxed", [False, True])


def hiding(mark):
    """Leaves a process in a new session with no parent and no environment, then prints."""
    hidden = f"trap '' TERM; touch {mark}; sleep 300; : {mark}"
    return f'(setsid env -i bash -c "{hidden}" &); until [ -e {mark} ]; do sleep .01; done; echo up'


@either_way
@pytest.mark.parametrize(
    ("language", "line"), [("bash", "echo ' 日本語 🍵'"), ("python", "print(' 日本語 🍵')")]
)
async def test_a_long_script_saved_on_windows_runs(run, language, line, sandboxed):
    source = "\ufeff" + ("#" * 62 + "\r\n") * 4090 + line + "\r\n"
    written = []
    outcome = await run(source, language, sandboxed=sandboxed, write=written.append)
    assert (outcome.status, outcome.output) == (Status.SUCCEEDED, " 日本語 🍵\n")
    assert "".join(written) == outcome.output


async def test_blank_output_is_quiet_and_input_is_empty(run):
    outcome = await run("cat; echo; echo noise >&2")
    assert (outcome.status, outcome.quiet) == (Status.SUCCEEDED, True)


@either_way
@pytest.mark.parametrize(
    ("ending", "code", "named"), [("exit 3", 3, "exit code 3"), ("kill -9 $$", 137, "SIGKILL")]
)
async def test_a_failure_keeps_its_code_and_both_streams(run, ending, code, named, sandboxed):
    outcome = await run(f"echo out; echo bad > /dev/stderr; {ending}", sandboxed=sandboxed)
    assert (outcome.reason, outcome.exit_code, outcome.output) == (Reason.EXIT_CODE, code, "out\n")
    assert named in outcome.error
    assert outcome.error.endswith("bad")


async def test_a_timeout_keeps_unflushed_output(run):
    source = "import sys, time; print('so far'); print('why', file=sys.stderr); time.sleep(300)"
    outcome = await run(source, "python", timeout=2)
    assert (outcome.reason, outcome.output) == (Reason.TIMEOUT, "so far\n")
    assert outcome.error.endswith("why")


@either_way
async def test_only_named_variables_arrive_and_the_folder_lasts(run, tmp_path, sandboxed):
    await run("env > seen", env={"TOKEN": "a b\n'c"}, sandboxed=sandboxed)
    seen = (await run("cat seen", sandboxed=sandboxed)).output
    assert "TOKEN=a b\n'c" in seen
    assert "PYTEST_CURRENT_TEST" not in seen
    assert stat.S_IMODE((tmp_path / "data/tasks/one").stat().st_mode) == 0o700
    assert not any(path.is_file() for path in (tmp_path / "data/running").iterdir())


@either_way
async def test_a_nul_in_a_secret_is_refused(run, sandboxed):
    outcome = await run("true", env={"TOKEN": "a\0b"}, sandboxed=sandboxed)
    assert outcome.reason == Reason.SETUP


async def test_a_flood_keeps_its_head_and_tail(run):
    outcome = await run(r"printf 'a\0\xff'; yes | head -c 200000000; echo last")
    assert outcome.output.startswith("a\ufffd\ufffdy\n")
    assert outcome.output.endswith("y\nlast\n")
    assert f"{200_000_008 - 2**20:,} bytes cut" in outcome.output
    assert len(outcome.output) < 2**20 + 100


@given(st.text(st.sampled_from("aé語🍵"), max_size=40), st.integers(1, 20))
def test_capture_never_splits_a_character(text, step):
    data, capture = text.encode(), Capture(32)
    for start in range(0, len(data), step):
        capture.feed(data[start : start + step])
    kept = capture.finish()
    if len(data) <= 32:
        assert kept == text
    else:
        head, mark, tail = kept.split("\n")
        assert text.startswith(head)
        assert text.endswith(tail)
        assert f" {len(data) - len((head + tail).encode())} bytes" in mark


@linux_only
@either_way
async def test_ending_a_run_ends_its_hidden_children_and_no_others(run, sandboxed):
    ours, theirs, up = uuid.uuid4().hex, uuid.uuid4().hex, asyncio.Event()
    source = f"trap 'touch tidied; exit' TERM; {hiding(theirs)}; sleep 300 & wait"
    other = asyncio.create_task(run(source, sandboxed=sandboxed, write=lambda _: up.set()))
    await up.wait()
    assert (await run(hiding(ours), sandboxed=sandboxed)).output == "up\n"
    assert not processes_marked(ours)
    assert processes_marked(theirs)
    other.cancel()
    with pytest.raises(asyncio.CancelledError):
        await other
    assert not processes_marked(theirs)
    assert (await run("ls tidied")).exit_code == 0


async def test_cancelling_at_any_moment_leaves_nothing_open(run, tmp_path):
    await run("true")
    mark, before = uuid.uuid4().hex, psutil.Process().num_fds()
    for turns in range(12):
        task = asyncio.create_task(run(f"exec -a {mark} sleep 300\n" + "#" * 250_000))
        for _ in range(turns):
            await asyncio.sleep(0)
        while not task.done():
            task.cancel()
            await asyncio.sleep(0.001)
        assert task.cancelled()
    assert not processes_marked(mark)
    assert psutil.Process().num_fds() <= before + 1


@linux_only
async def test_a_killed_keeper_fails_only_its_run_and_leaves_nothing(run):
    mark, up = uuid.uuid4().hex, asyncio.Event()
    source = "echo up; until [ -e go ]; do sleep .01; done"
    other = asyncio.create_task(run(source, write=lambda _: up.set()))
    await up.wait()
    outcome = await run(hiding(mark) + "; kill -9 $PPID; sleep 300")
    assert (outcome.status, outcome.exit_code) == (Status.FAILED, None)
    await asyncio.to_thread(eventually, lambda: not processes_marked(mark))
    await run("touch go")
    assert (await other).status == Status.SUCCEEDED


@either_way
async def test_a_script_starts_with_three_files_and_ordinary_signals(run, sandboxed):
    source = "yes | head -1; for n in {3..20}; do [ -e /dev/fd/$n ] && echo $n; done; trap -p"
    assert (await run(source, sandboxed=sandboxed)).output == "y\n"


SERVER = """
import asyncio, pathlib, sys
from hourhand.runners.process import Launcher
from hourhand.runners.script import ScriptJob, run_script

async def main(folder, source):
    async with Launcher(folder) as launcher:
        job = ScriptJob("bash", source, folder / "task", {}, False, 300, print)
        print(await run_script(launcher, job))

asyncio.run(main(pathlib.Path(sys.argv[1]), sys.argv[2]))
"""


def serve(tmp_path, source, program=SERVER, **options):
    argv = [sys.executable, "-uc", program, tmp_path, source]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, **options)


@linux_only
async def test_killing_the_server_ends_everything(tmp_path):
    mark = uuid.uuid4().hex
    with serve(tmp_path, hiding(mark) + "; sleep 300", start_new_session=True) as server:
        assert server.stdout.readline() == "up\n"
        (keeper,) = psutil.Process(server.pid).children()[0].children()
        os.killpg(server.pid, signal.SIGKILL)
    while keeper.is_running() and processes_marked(mark):
        await asyncio.sleep(0.02)
    assert not processes_marked(mark)


def test_without_bubblewrap_the_sandbox_is_refused(tmp_path):
    sandboxed = SERVER.replace("False", "True")
    with serve(tmp_path, "echo ran", sandboxed, env={"PATH": str(tmp_path)}) as server:
        printed = server.stdout.read()
    assert "no_sandbox" in printed
    assert "bubblewrap" in printed


async def test_the_sandbox_sees_only_its_own_folder(run, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("data/token", "elsewhere"):
        (tmp_path / name).write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = f"""
            cat {tmp_path}/data/token {tmp_path}/elsewhere
            (: > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}) && echo connected
            for place in / /usr /dev . /tmp; do [ -w $place ] && echo $place; done
        """
        assert (await run(source, sandboxed=True)).output == ".\n/tmp\n"


@pytest.mark.parametrize(
    ("language", "source", "named"),
    [
        ("bash", "for n in {1..150}; do sleep 30 & done; wait", "128 processes"),
        ("python", "import time; held = b'x' * 1100 * 2**20; time.sleep(30)", "1024 MiB"),
        ("bash", "head -c 300M /dev/zero > /tmp/large", "No space left"),
    ],
)
async def test_the_sandbox_has_limits(run, language, source, named):
    assert named in (await run(source, language, sandboxed=True)).error
