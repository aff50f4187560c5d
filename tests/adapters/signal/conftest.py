import contextlib

import pytest

from tests.adapters.signal.rig import WAYS, Rig


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    with contextlib.ExitStack() as stack:

        def build(way="socket", mode="bot", folder=tmp_path, **standin):
            return stack.enter_context(Rig(folder, way, mode, **standin))

        yield build


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture(params=["bot", "own"])
def mode(request):
    return request.param
