"""Running Voxspan and its peers, and holding their results against each other."""

import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class Failure(Exception):
    """A program failed, or gave a wrong result."""


def output_of(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, words))}\n{done.stderr.strip()}")
    return done.stdout


@dataclass(frozen=True)
class Voxspan:
    """The command, on one choice of devices."""

    path: Path
    options: tuple[str, ...]

    def split(self, count: int, *options: str) -> "Voxspan":
        return replace(self, options=(*self.options, "--split", str(count), *options))

    def words(self) -> list[str | Path]:
        return [self.path, "--quiet", *self.options]

    def run(self, *words: str | Path) -> str:
        return output_of(*self.words(), *words)

    def json(self, command: str, *words: str | Path) -> Record:
        document: Record = json.loads(self.run(command, "--json", *words))
        return document

    def bench(self, cases: Iterable[str], keys: Sequence[str]) -> dict[str, Record]:
        return {case["name"]: case for case in self.json("bench", *cases, *keys)["cases"]}


# The figure in which a peer's result must agree with ours, and the share by which it may differ.
AGREEMENT: dict[str, tuple[str, float]] = {
    # The same arithmetic.
    **dict.fromkeys(
        "stencil7 gradient divergence magnitude mean-curvature add multiply min max add-apart calc "
        "calc-heavy keep median advect-fog read write".split(),
        ("rms", 1e-3),
    ),
    **dict.fromkeys(
        "build dilate erode clip prune voxelize components".split(), ("active_voxels", 1e-4)
    ),
    **dict.fromkeys("curvature offset union sdf mesh solids".split(), ("volume", 5e-3)),
    "weno5": ("rms", 1e-2),  # NanoVDB's weights have another epsilon
    "sample": ("rms", 2e-2),  # at other random points, if the grid has active tiles
    "sample-8": ("rms", 1e-5),
    "rays": ("hits", 2e-2),  # NanoVDB's are to the nearest voxel
    "enright": ("volume", 0.35),  # OpenVDB loses a quarter at 128^3
    # OpenVDB's mean stays within the active set, and it shrinks without a filter.
    **dict.fromkeys("mean shrink".split(), ("rms", 0.2)),
    **dict.fromkeys("resample transform resample-level-set".split(), ("rms", 2e-2)),
    **dict.fromkeys("scan-blur scan-median3 scan-median5 scan-minimum".split(), ("rms", 1e-5)),
    # Rounding in the blur puts a few voxels on the other side of the mask's threshold.
    "scan-distance": ("rms", 1e-3),
    "scan-label": ("regions", 5e-3),
}

# These must have the same active voxel count, and the same values up to float rounding.
SAME_VALUES = ("blur", "masked-blur", "curl")
ROUNDING = 1e-5


def allowed_differences(case: str, ours: Record) -> dict[str, float]:
    if case in SAME_VALUES:
        return {"active_voxels": 0} | dict.fromkeys(("rms", "checksum"), ROUNDING * ours["rms"])
    figure, share = AGREEMENT[case]
    return {figure: share * abs(ours[figure])}


def require_agreement(peer: str, case: str, theirs: Record, ours: Record) -> None:
    for figure, allowed in allowed_differences(case, ours).items():
        if not abs(theirs[figure] - ours[figure]) <= allowed:
            raise Failure(
                f"{case}: {peer} has {figure} {theirs[figure]}, and Voxspan {ours[figure]}"
            )


@dataclass(frozen=True)
class Timing:
    peer: str
    ms: float


def time_peer(program: Path, keys: Sequence[str], ours: dict[str, Record]) -> dict[str, Timing]:
    """The times of a program in peers/. Each result comes first, and a wrong one stops it."""
    timings = {}
    words = [*([sys.executable] if program.suffix == ".py" else []), str(program), *keys, *ours]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stdout or ():
                record = json.loads(line)
                if "version" in record:
                    peer = record["version"]
                elif "ms" in record:
                    timings[record["name"]] = Timing(peer, record["ms"])
                else:
                    require_agreement(peer, record["name"], record, ours[record["name"]]["result"])
        except Failure:
            process.kill()
            raise
    if process.returncode or timings.keys() != ours.keys():
        raise Failure(f"{program} did not finish {' '.join(ours.keys() - timings.keys())}")
    return timings
