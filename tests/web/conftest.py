from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import needs
from tests.web.visitor import Visitor, link_for

PATIENCE = 90_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture
def visitor(world):
    client = Visitor(world)
    yield client
    client.close()


# Not for the whole session: while Playwright runs, this thread cannot run another event loop.
@pytest.fixture(scope="module")
def browser():
    program = needs.program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def context_options():
    return {}


@pytest.fixture
def page(browser, world, context_options):
    """Signed in. An error in any tab's console fails the test, unless it is in `page.expected`."""
    context = browser.new_context(base_url=world.url, reduced_motion="reduce", **context_options)
    context.set_default_timeout(PATIENCE)
    with _watched(context) as tab:
        tab.goto(link_for(world))
        yield tab


@contextmanager
def _watched(context):
    errors = []
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("weberror", lambda error: errors.append(str(error.error)))
    tab = context.new_page()
    tab.expected = []
    yield tab
    context.close()
    assert [error for error in errors if not any(part in error for part in tab.expected)] == []
