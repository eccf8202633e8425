"""The memory of the largest jobs of `paper`, on generated files of VOC2010's size.

Five folds of detectors would take hours there. So the workflow runs without objects, and one fold's
detectors are fitted here, beside the photos that the real job would hold.
"""

import resource

import generated
import psutil
from workflows import command, scratch

from holistic.config.project import Project
from holistic.datasets.voc import CLASSES
from holistic.folds import Role
from holistic.jobs.memory import Needs
from holistic.pipeline.classic import fit_detector
from holistic.pipeline.roles import SampleBoxes, needed_photos
from holistic.sample import Sample, object_positions
from holistic.store.parquet import read_by_id
from projects import Workspace


def one_fold_of_detectors(folder, dataset):
    project = Project({"datasets": {"voc2010": dataset}}, writes=False)
    steps = folder / "results/voc2010/classic/steps"
    shards = sorted(steps.glob("samples/*.parquet"))
    roles = read_by_id(steps / "test/roles.parquet", Role)
    samples = read_by_id(shards, Sample, needed_photos(roles, read_by_id(shards, SampleBoxes), 0))
    held = psutil.Process().memory_info().rss / 2**20
    names = {k: CLASSES[k].name for k in object_positions(CLASSES)}
    fold = [sample for name, sample in samples.items() if roles[name].fold != 0]
    fit_detector(fold, names, project.settings("voc2010", "classic").detection, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    need = Needs(project).fit_evidence("voc2010", "classic")
    print(f"{len(samples)} photos hold {held:.0f} MB; a fold's detectors add {peak - held:.0f} MB")
    print(f"declared: {need.shared:.0f} MB, and {need.each:.0f} MB a thread")


def official_voc():
    with scratch() as folder:
        generated.voc2010_sized(folder / "voc")
        dataset = {"path": str(folder / "voc")}
        workspace = Workspace(folder)
        workspace.configure(datasets={"voc2010": dataset | {"objects": []}})
        command(folder, "run", "voc2010", "--cores", 16, "--resources", "mem_mb=12000")
        workspace.configure(datasets={"voc2010": dataset})
        command(folder, "run", "voc2010", "--until", "describe")
        one_fold_of_detectors(folder, dataset)
