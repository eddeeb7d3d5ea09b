"""One run's programs, and the figures that they have given so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import subjects
from programs import Record, Timing, Voxspan, time_peer
from subjects import Subject

NANOVDB_CASES = ("stencil7", "weno5", "sample", "sample-8", "rays")


@dataclass
class Bench:
    cpu: Voxspan
    gpu: Voxspan | None
    threads: int
    openvdb: Path | None
    nanovdb: Path | None
    corpus: Path | None
    folder: Path
    scale: float
    own: dict[tuple[Voxspan, str, str], Record] = field(default_factory=dict)
    peers: dict[tuple[Path, str, str], Timing] = field(default_factory=dict)

    @property
    def fastest(self) -> Voxspan:
        return self.gpu or self.cpu

    def radius(self, full: float) -> int:
        """A multiple of 16, since OpenVDB's second sphere is moved half of it by whole leaves."""
        return 16 * max(1, round(full * self.scale / 16))

    def sphere(self, radius: float) -> Subject:
        return subjects.sphere(self.folder, self.radius(radius))

    def enright(self, resolution: float) -> Subject:
        return subjects.enright(max(16, round(resolution * self.scale)))

    def ours(self, voxspan: Voxspan, subject: Subject, cases: Sequence[str]) -> dict[str, Record]:
        new = [case for case in cases if (voxspan, subject.label, case) not in self.own]
        for case, record in (voxspan.bench(new, subject.keys) if new else {}).items():
            self.own[voxspan, subject.label, case] = record
        return {case: self.own[voxspan, subject.label, case] for case in cases}

    def theirs(
        self, program: Path | None, subject: Subject, ours: dict[str, Record]
    ) -> dict[str, Timing]:
        """A peer's times for the same cases; none if it is not installed."""
        if not program:
            return {}
        # A coarser Enright test loses too much of its volume for two results to be compared.
        ours = {c: ours[c] for c in ours if ours[c].get("resolution", 128) >= 128}
        new = {c: ours[c] for c in ours if (program, subject.label, c) not in self.peers}
        if new:
            grid = self.folder / ("grid.nvdb" if program == self.nanovdb else "grid.vdb")
            codec = "codec=none" if program == self.nanovdb else "codec=blosc"
            self.fastest.run("run", *subject.steps, "-o", grid, codec)
            keys = [f"grid={grid}", f"threads={self.threads}"]
            if "sample-8" in new:
                fog = self.folder / "fog8.nvdb"
                self.fastest.run("run", *subject.steps, "--fog", "-o", fog, "quantize=8")
                keys.append(f"fog8={fog}")
            if "sdf" in new and subject.mesh:
                keys.append(f"mesh={subject.mesh()}")
            for record in new.values():
                sizes = record["result"].keys() & {"samples", "width", "height"}
                keys += [f"{key}={record['result'][key]}" for key in sizes]
            for case, timing in time_peer(program, keys, new).items():
                self.peers[program, subject.label, case] = timing
        return {case: self.peers[program, subject.label, case] for case in ours}

    def best_peer(self, subject: Subject, ours: dict[str, Record]) -> dict[str, Timing]:
        """NanoVDB on the same GPU for its stencils, samples and rays; else OpenVDB on the CPU."""
        on_gpu = {c: ours[c] for c in ours if c in NANOVDB_CASES}
        others = {c: ours[c] for c in ours if c not in NANOVDB_CASES}
        return self.theirs(self.nanovdb, subject, on_gpu) | self.theirs(
            self.openvdb, subject, others
        )
