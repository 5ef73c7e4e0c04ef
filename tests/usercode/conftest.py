import psutil
import pytest

from studio import consent
from studio.files import resource


@pytest.fixture(autouse=True)
def leaves_no_process():
    import gc

    before = set(psutil.Process().children())
    yield
    gc.collect()
    assert set(psutil.Process().children()) <= before


@pytest.fixture
def write(tmp_path):
    """Saves a template, with pairs of old and new text swapped, or else the text given."""

    def save(name, *swaps, text=None, allowed=True):
        text = text or resource("templates", name).read_text("utf-8")
        for old, new in zip(swaps[::2], swaps[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (path := tmp_path / name).write_text(text, "utf-8")
        if allowed:
            consent.allow(path)
        return path

    return save
