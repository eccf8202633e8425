import functools
import hashlib
import http.server
import io
import tarfile
import threading
import zipfile

import pytest

from holistic.datasets.downloads import download
from holistic.errors import InputError
from projects import Workspace


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The address of a folder with `set.zip`. The first request for each file fails."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "served").mkdir()
    with zipfile.ZipFile(tmp_path / "served/set.zip", "w") as archive:
        archive.writestr("images/a.jpg", "photo")
        archive.writestr("images/a.png", "mask")
    asked = set()

    class Flaky(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            first = self.path not in asked
            asked.add(self.path)
            self.send_error(503) if first else super().do_GET()

    handler = functools.partial(Flaky, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_named_target_retries_checks_and_unpacks(server, tmp_path):
    checksum = "sha256:" + hashlib.sha256((tmp_path / "served/set.zip").read_bytes()).hexdigest()
    source = {"url": f"{server}/set.zip", "checksum": checksum, "into": "images", "only": "*.jpg"}
    workspace = Workspace(tmp_path)
    workspace.configure(datasets={"own": {"format": "folders", "sources": [source]}})
    assert "set.zip: 100%" in workspace.run("own_download", "--verbose")
    assert [path.name for path in tmp_path.glob("data/own/images/*")] == ["a.jpg"]


@pytest.mark.parametrize(("name", "checksum"), [("gone.zip", None), ("set.zip", "md5:" + "0" * 32)])
def test_a_failure_says_which_file_to_put_where(server, tmp_path, monkeypatch, name, checksum):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(InputError, match=f"Get {name} another way, put it in .*archives"):
        download("own", tmp_path / "own", [{"url": f"{server}/{name}", "checksum": checksum}])
    assert not (tmp_path / "own").exists()


def test_what_is_in_place_is_used_and_cannot_write_outside(server, tmp_path):
    def place(member):
        (tmp_path / "archives/own").mkdir(parents=True, exist_ok=True)
        with tarfile.open(tmp_path / "archives/own/mine.tgz", "w:gz") as archive:
            archive.addfile(tarfile.TarInfo(member), io.BytesIO())

    sources = [{"url": f"{server}/mine.tgz"}]
    place("../escaped")
    with pytest.raises(InputError, match="outside its own folder"):
        download("own", tmp_path / "own", sources)
    for member in ("first", "second"):
        place(member)
        download("own", tmp_path / "own", sources)
    assert [path.name for path in tmp_path.glob("own/*")] == ["first"]
    assert not (tmp_path / "escaped").exists()
