import os

import pytest

from tests.book.paths import SITE


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With BAYESNB_NO_SKIPS set, report a skipped browser or sandbox test as a failure."""
    report = yield
    is_required = item.get_closest_marker("browser") or item.get_closest_marker("sandbox")
    if report.skipped and is_required and os.environ.get("BAYESNB_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, which CI forbids: {report.longrepr}"
    return report


# Module scope, because Playwright's event loop must stop before another module starts a kernel.
@pytest.fixture(scope="module")
def browser():
    from bayesnb_tools.checks.browser import CHROMIUM_NOT_FOUND, find_chromium, launch_chromium

    if not find_chromium():
        pytest.skip(CHROMIUM_NOT_FOUND)
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def site():
    assert (SITE / "index.html").exists(), "run `make book` first"
    return SITE


@pytest.fixture(scope="session")
def base_url(site):
    from bayesnb_tools.checks.browser import serve_site

    with serve_site(site) as url:
        yield url
