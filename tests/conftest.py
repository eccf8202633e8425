import pytest
from hypothesis import settings

from holistic.parallel import limit_libraries
from projects import SMALL, Workspace, write_folders

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
limit_libraries()


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A user's data set and a cascade on it, built once. Tests that change it take a `copy`."""
    workspace = Workspace(tmp_path_factory.mktemp("my project"))
    write_folders(workspace.folder / "photos")
    workspace.configure(features="classic", **SMALL)
    workspace.holistic("init", "photos", "--name", "own")
    workspace.configure(cascades={"pair": {"scene": "own", "depth": "ranges"}})
    config = workspace.folder / "config/config.yaml"
    ranges = "{format: folders, path: photos, depth: depth, depth_scale: 0.001, splits: splits.csv}"
    config.write_text(config.read_text().replace("datasets:\n", f"datasets:\n  ranges: {ranges}\n"))
    workspace.run()
    return workspace


@pytest.fixture
def copy(built, tmp_path):
    return built.copy(tmp_path / "a copy")
