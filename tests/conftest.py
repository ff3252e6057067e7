import os
import runpy
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, settings

GUARD = Path(__file__).parent / "guard"
SCRATCH = tempfile.TemporaryDirectory()
GUARD_LOG = Path(SCRATCH.name, "connections")

os.environ.update(
    GUARD_LOG=str(GUARD_LOG),
    PYTHONPATH=str(GUARD),
    NO_PROXY="127.0.0.1,localhost",
    # Google's client must find no real sign-in, and must not look for a metadata server.
    NO_GCE_CHECK="true",
    AWS_EC2_METADATA_DISABLED="true",  # nor may the S3 client
    GOOGLE_APPLICATION_CREDENTIALS=str(Path(SCRATCH.name, "none.json")),
    # Jobs start faster from cached bytecode.
    PYTHONDONTWRITEBYTECODE="",
)
os.environ.pop("EARTHENGINE_PROJECT", None)
runpy.run_path(str(GUARD / "sitecustomize.py"))

settings.register_profile(
    "seeded",
    phases=[Phase.explicit, Phase.generate],
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
)
settings.load_profile("seeded")

collect_ignore = ["guard"]
SLOWEST = ("test_stored", "test_sections", "test_workflow", "test_python", "test_verdict")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no worker is left with one at the end."""
    order = {name: place for place, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: order.get(item.path.stem, len(order)))


@pytest.fixture(autouse=True)
def only_loopback():
    yield
    attempts = GUARD_LOG.read_text() if GUARD_LOG.exists() else ""
    GUARD_LOG.unlink(missing_ok=True)
    assert not attempts


@pytest.fixture(scope="session", autouse=True)
def one_thread_each():
    """Two workers on two cores gain nothing from BLAS threads."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def real():
    """A folder of real public inputs; docs/architecture.md lists them."""
    if not (folder := os.environ.get("HEATWAVE_ECON_REAL_DATA")):
        pytest.skip("HEATWAVE_ECON_REAL_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="module")
def browser():
    from support.browser import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def laptop(browser, report):
    """The module's own `report`, open on a laptop's screen."""
    from support.browser import visit

    with visit(browser, report) as page:
        yield page


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr("tenacity.wait.wait_random_exponential.__call__", lambda *_, **__: 0)
