#!/usr/bin/env python3
"""The scan cases of `voxspan bench`, by SciPy's ndimage on the CPU or CuPy's on the GPU.

Usage: scans.py [library=scipy|cupy] [resolution=512] [CASE...]

Prints lines of JSON: the library's version, then each case's result, and its time in ms.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

Array = Any

MIN_TIMINGS, MAX_TIMINGS, BUDGET_MS = 3, 15, 250
LONG_MS = 2000  # a case on the CPU that takes this long is timed once


class Peer:
    def __init__(self, library: str, side: int) -> None:
        self.on_gpu = library == "cupy"
        # CuPy's default pool is of plain device memory.
        self.arrays = importlib.import_module("cupy" if self.on_gpu else "numpy")
        self.ndimage = importlib.import_module(("cupyx." * self.on_gpu) + "scipy.ndimage")
        number = importlib.import_module(library).__version__
        self.version = f"{'CuPy' if self.on_gpu else 'SciPy'} {number}"
        self.side = side

    @cached_property
    def noise(self) -> Array:
        """That of tools/bench/scans.c."""
        word = self.arrays.uint32
        bits = self.arrays.arange(1, self.side**3 + 1, dtype=word)
        for _ in range(3):
            bits *= word(0x9E3779B1)
            bits ^= bits >> word(15)
        values = (bits >> word(8) | word(1)).astype("float32") * self.arrays.float32(2**-24)
        return values.reshape((self.side,) * 3)

    @cached_property
    def mask(self) -> Array:
        blurred = self.blur()
        return blurred > float(blurred.mean(dtype="float64"))

    def blur(self) -> Array:
        return self.ndimage.gaussian_filter(self.noise, 2, mode="nearest")

    def median(self, size: int) -> Array:
        return self.ndimage.median_filter(self.noise, size, mode="nearest")

    def distance(self) -> Array:
        floats = {"float64_distances": False} if self.on_gpu else {}
        return self.ndimage.distance_transform_edt(self.mask, **floats)

    def cases(self) -> dict[str, Callable[[], Array]]:
        return {
            "scan-blur": self.blur,
            "scan-median3": lambda: self.median(3),
            "scan-median5": lambda: self.median(5),
            "scan-minimum": lambda: self.ndimage.minimum_filter(self.noise, 5, mode="nearest"),
            "scan-label": lambda: self.ndimage.label(self.mask)[0],
            "scan-distance": self.distance,
        }

    def summary(self, case: str, result: Array) -> dict[str, float]:
        if case == "scan-label":
            return {"regions": int(result.max())}
        middle = 0 if case == "scan-distance" else 0.5
        return {"rms": float(((result - middle) ** 2).mean(dtype="float64")) ** 0.5}

    def timed(self, run: Callable[[], Array]) -> tuple[Array, float]:
        wait = self.arrays.cuda.runtime.deviceSynchronize if self.on_gpu else lambda: None
        wait()
        start = time.perf_counter()
        result = run()
        wait()
        return result, 1000 * (time.perf_counter() - start)

    def measure(self, case: str) -> None:
        run = self.cases()[case]
        _ = self.mask if case in ("scan-label", "scan-distance") else self.noise  # not timed
        result, first_ms = self.timed(run)
        report(name=case, **self.summary(case, result))
        del result
        timings = [first_ms] if first_ms > LONG_MS and not self.on_gpu else []
        while timings != [first_ms] and len(timings) < MAX_TIMINGS:
            timings.append(self.timed(run)[1])
            if len(timings) >= MIN_TIMINGS and sum(timings) > BUDGET_MS:
                break
        report(name=case, ms=round(statistics.median(timings), 3))


def report(**members: object) -> None:
    print(json.dumps(members), flush=True)


def main() -> None:
    keys = dict(word.split("=", 1) for word in sys.argv[1:] if "=" in word)
    peer = Peer(keys.get("library", "scipy"), int(keys.get("resolution", 512)))
    report(version=peer.version)
    for case in [word for word in sys.argv[1:] if "=" not in word] or peer.cases():
        peer.measure(case)


if __name__ == "__main__":
    main()
