"""Time each stage beside its peer, in one run: `python benchmarks/run.py [GROUP...]`.

Run it in a folder where `msrc` is built. It also uses `voc2007`, `ccm_alt` and deep `msrc` if they
are. Library calls get one core. The groups after `commands` take minutes, and run only if named.
"""

import argparse
import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import commands
import counting
import crf
import evidence
import large
import memory
import reading
import runtime
import unet
import weak
import workflows

from holistic.parallel import limit_libraries

QUICK = {
    "map": crf.inference,
    "learning": crf.learning,
    "evidence": evidence.stages,
    "path": evidence.regularisation_path,
    "commands": commands.interfaces,
}
SLOW = {
    "msrc": lambda: workflows.from_raw("msrc"),
    "msrc_deep": lambda: workflows.from_raw("msrc", "deep"),
    "ccm_alt": lambda: workflows.from_raw("ccm_alt"),
    "cores": workflows.cores,
    "scale": workflows.scale,
    "photos": workflows.large_photos,
    "memory": memory.official_voc,
    "reading": reading.checking,
    "overhead": workflows.overhead,
    "added": workflows.added_photos,
    "own": workflows.own_sets,
    "runtime": runtime.prediction,
    "precision": runtime.precision,
    "export": runtime.exported,
    "videos": runtime.videos,
    "suggest": runtime.suggestions,
    "grid": runtime.grid,
    "counts": counting.cells,
    "scribbles": weak.scribbled,
    "additions": weak.additions,
    "pools": weak.pools,
    "unlabelled": weak.many_unlabelled,
    "unet": unet.curves,
    "mosaics": large.mosaics,
    "gigapixel": large.gigapixel,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(QUICK | SLOW))
    os.environ["HOLISTIC_THREADS"] = "1"
    limit_libraries()
    for group in parser.parse_args().groups or QUICK:
        print(f"\n## {group}", flush=True)
        (QUICK | SLOW)[group]()
