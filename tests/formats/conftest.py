import pytest

from studio.formats.reading import Reading
from studio.lab.pilots import open_pilot


@pytest.fixture
def opened(tmp_path):
    """Opens bytes as a file whose name says nothing of its kind."""

    def open_bytes(content, name="pilot", **reading):
        (path := tmp_path / name).write_bytes(content)
        return open_pilot(path, Reading.parse(reading))

    return open_bytes
