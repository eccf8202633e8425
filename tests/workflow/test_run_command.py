"""What `holistic run` shows, and the memory that its jobs ask for."""

import contextvars
import os
import re
import subprocess

import pytest

from holistic import progress
from holistic.jobs.memory import Need
from holistic.parallel import tracked_map
from projects import SMALL, Workspace, write_folders


def test_help_fits_on_a_screen(tmp_path):
    lines = Workspace(tmp_path).run("--help").splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize(("split", "most"), [(True, 12), (False, 30)])
def test_few_jobs_with_every_kind_of_label(tmp_path, split, most):
    write_folders(tmp_path / "photos", split=split)
    workspace = Workspace(tmp_path)
    workspace.configure(features="classic", **SMALL)
    workspace.holistic("init", "photos", "--name", "own")
    plan = workspace.run("--dry-run")
    # Deep features add the job that fetches the backbone.
    assert int(re.search(r"^total +(\d+)", plan, re.MULTILINE)[1]) + 1 <= most


def test_a_run_with_nothing_to_do_still_gives_the_scores(copy):
    lines = copy.run("own").splitlines()
    assert lines[0].startswith("Nothing to be done")
    assert len(lines) <= 40
    camel = copy.table("segmentation").query(
        "method == 'full' and metric == 'mean_iou' and label == 'camel'"
    )
    assert any(line.split()[:2] == ["camel", f"{camel.value.item():.1f}"] for line in lines)
    assert lines[-1] == "Next: holistic predict results/own/classic/model PHOTOS --out labels"


def test_without_a_config_it_says_that_it_builds_the_demo(tmp_path):
    assert "this builds the demo" in Workspace(tmp_path).run("--until", "classes")


def test_a_mistyped_target_is_named_and_a_folder_may_end_in_a_slash(copy):
    assert "onw is no data set" in copy.run("onw", fails=True)
    assert "Nothing to be done" in copy.run("results/own/classic/model/")


def test_a_learning_curve_on_folds_builds_no_saved_model(tmp_path):
    pytest.importorskip("torch")
    write_folders(tmp_path / "photos", split=False)
    workspace = Workspace(tmp_path)
    workspace.holistic("init", "photos", "--name", "own")
    pending = workspace.pending("own_learning_curve")
    assert pending["fit_evidence"] == 4
    assert "joint_model" not in pending


def test_a_terminal_gets_a_bar_that_moves_within_a_job(copy):
    pty = pytest.importorskip("pty")
    termios = pytest.importorskip("termios")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = copy.command("run", "results/own/classic/steps/test/models.parquet", "--force")
    run = subprocess.Popen(command, cwd=copy.folder, stderr=terminal, stdout=subprocess.DEVNULL)
    os.close(terminal)
    shown = b""
    try:
        while chunk := os.read(screen, 4096):
            shown += chunk
    except OSError:  # The other end has closed.
        pass
    assert run.wait() == 0
    assert len(set(re.findall(rb"(\d+)% \|", shown))) >= 4
    assert b"own test: detectors" in shown
    assert b"jobid" not in shown


def test_progress_adds_up_across_threads():
    reports = []

    def job():
        progress.listen(lambda title, share: reports.append((title, share)), "job")
        with progress.step(0.75, "first"):
            tracked_map(lambda count: list(progress.track(range(count))), [1, 2, 5])
        with progress.step(0.25, "second"):
            pass

    contextvars.copy_context().run(job)
    for title, whole in (("first", 0.75), ("second", 0.25)):
        assert sum(share for name, share in reports if name == title) == pytest.approx(whole)
    assert sum(share > 0 for _, share in reports) >= 9


def test_every_job_declares_memory_and_a_local_run_is_limited(copy):
    plan = copy.run("--dry-run", "--forceall")
    jobs = [job for job in re.split(r"^(?:local)?rule ", plan, flags=re.MULTILINE) if "log:" in job]
    assert len(jobs) > 15
    assert all("mem_mb=" in job for job in jobs)
    started = copy.run("--verbose", "--force", "results/own/classic/steps/classes.parquet")
    assert re.search(r"Provided resources: mem_mb=\D*\d+", started)


def test_a_job_takes_as_many_threads_as_fit_in_memory():
    need = Need(shared=3000, each=2500, threads=5)
    assert [need.threads_within(limit) for limit in (None, 64000, 12000, 4000)] == [5, 5, 3, 1]
    assert need.megabytes(3) == 10500
