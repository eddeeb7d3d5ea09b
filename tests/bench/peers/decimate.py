#!/usr/bin/env python3
"""MeshLib's decimation of a mesh to a measured distance, and its judgement of Voxspan's.

Usage: decimate.py FULL_MESH OUR_MESH TOLERANCE
"""

import importlib
import json
import math
import sys
import time
from typing import Any

meshlib = importlib.import_module("meshlib.mrmeshpy")


def judge(mesh: Any, full: Any) -> dict[str, float]:
    one, other = meshlib.MeshPart(mesh), meshlib.MeshPart(full)
    return {
        "triangles": mesh.topology.numValidFaces(),
        "distance": math.sqrt(meshlib.findMaxDistanceSq(one, other)),
        "crossings": len(meshlib.findSelfCollidingTriangles(one)),
    }


def decimated(full: Any, max_error: float) -> dict[str, float]:
    mesh = meshlib.copyMesh(full)
    settings = meshlib.DecimateSettings()
    settings.maxError = max_error
    settings.stabilizer = 1e-6  # the default leaves many more triangles
    start = time.process_time()
    mesh.packOptimally()
    meshlib.decimateMesh(mesh, settings)
    return {"seconds": time.process_time() - start, **judge(mesh, full)}


def best_within(full: Any, tolerance: float) -> dict[str, float]:
    """Its error is an estimate, so its limit is searched for. Only one run's time counts."""
    max_error, runs = 2 * tolerance, []
    for _ in range(5):
        runs.append(decimated(full, max_error))
        share = runs[-1]["distance"] / tolerance
        if 0.85 <= share <= 1:
            break
        max_error *= 0.93 / max(share, 0.1)
    return min(runs, key=lambda run: (run["distance"] > tolerance, run["triangles"]))


def main() -> None:
    full, ours = map(meshlib.loadMesh, sys.argv[1:3])
    print(json.dumps({"ours": judge(ours, full), "theirs": best_within(full, float(sys.argv[3]))}))


if __name__ == "__main__":
    main()
