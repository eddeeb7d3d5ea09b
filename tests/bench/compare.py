"""Measures Voxspan beside its peers, and prints the tables of docs/performance.md.

A wrong result, or one that disagrees with its peer's, is a failure.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from programs import Failure, Voxspan
from run import Bench
from tables import TABLES, Unavailable


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)}; default: all"
    )
    parser.add_argument("--voxspan", type=Path, required=True, help="the command")
    parser.add_argument("--openvdb", type=Path, help="the program from peers/openvdb_*.cpp")
    parser.add_argument("--nanovdb", type=Path, help="the program from peers/nanovdb.cu")
    parser.add_argument("--threads", type=int, help="cores for every program; default: all")
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies each radius and resolution"
    )
    arguments = parser.parse_args()
    for name in set(arguments.tables) - TABLES.keys():
        parser.error(f"there is no table '{name}'")
    return arguments


def first_gpu(path: Path) -> Voxspan | None:
    voxspan = Voxspan(path, ("--devices", "cuda:0", "--memory", "peer"))
    try:
        print("GPU:", voxspan.json("devices")["devices"][0]["name"])
    except Failure:
        return None
    return voxspan


def print_table(name: str, bench: Bench) -> bool:
    print(f"\n## {name}\n", flush=True)
    try:
        for number, row in enumerate(TABLES[name](bench)):
            print("|", " | ".join(row), "|", flush=True)
            if number == 0:
                print("|" + "---|" * len(row))
    except Unavailable as reason:
        print(f"Skipped: {reason}.")
    except Failure as failure:
        print(f"{name} failed: {failure}", file=sys.stderr)
        return False
    return True


def main() -> int:
    arguments = parse_arguments()
    # Every program inherits these cores, even one with no option for its threads.
    cores = sorted(os.sched_getaffinity(0))[: arguments.threads]
    os.sched_setaffinity(0, cores)
    print("CPU threads:", len(cores))
    command = arguments.voxspan.resolve()
    corpus = os.environ.get("VOXSPAN_CORPUS")
    with tempfile.TemporaryDirectory(prefix="voxspan-bench-") as folder:
        bench = Bench(
            cpu=Voxspan(command, ("--devices", "cpu", "--threads", str(len(cores)))),
            gpu=first_gpu(command),
            threads=len(cores),
            openvdb=arguments.openvdb and arguments.openvdb.resolve(),
            nanovdb=arguments.nanovdb and arguments.nanovdb.resolve(),
            corpus=Path(corpus) if corpus else None,
            folder=Path(folder),
            scale=arguments.scale,
        )
        outcomes = [print_table(name, bench) for name in arguments.tables or TABLES]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
