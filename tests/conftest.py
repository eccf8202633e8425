import pytest
from filelock import FileLock
from hypothesis import settings

from holistic.parallel import limit_libraries
from projects import SMALL, Workspace, write_folders

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
limit_libraries()


def build(workspace):
    write_folders(workspace.folder / "photos")
    workspace.configure(features="classic", **SMALL)
    workspace.holistic("init", "photos", "--name", "own")
    workspace.configure(cascades={"pair": {"scene": "own", "depth": "ranges"}})
    config = workspace.folder / "config/config.yaml"
    ranges = "{format: folders, path: photos, depth: depth, depth_scale: 0.001, splits: splits.csv}"
    config.write_text(config.read_text().replace("datasets:\n", f"datasets:\n  ranges: {ranges}\n"))
    workspace.run()


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """A user's data set and a cascade on it. Tests that change it take a `copy`.

    The first of pytest's workers to need it builds it for all.
    """
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    with FileLock(shared / "built.lock"):
        if not (shared / "built").exists():
            build(first := Workspace(tmp_path_factory.mktemp("being built")))
            first.folder.rename(shared / "built")
    return Workspace(shared / "built").copy(own / "my project")


@pytest.fixture
def copy(built, tmp_path):
    return built.copy(tmp_path / "a copy")
