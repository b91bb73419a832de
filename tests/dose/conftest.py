import pytest

from finecomb import dose


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file in `tmp_path`, and returns its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def read(write):
    """Reads the histograms of a file with the given content."""
    return lambda content, **options: dose.read(write("export", content), **options)
