"""The programs that an example finds on its PATH. Each prepares the way for the real one."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from inputs import make_missing_inputs
from shrink import shrink

SKIPPED = 77
BUILD = Path(os.environ["top_builddir"])

OPTIONAL_PARTS = {
    "PNG": r"\.png$",
    "NIFTI": r"\.nii(\.gz)?$",
    "TIFF": r"\.tiff?$",
    "3MF": r"\.3mf$",
    "GLTF": r"\.gl(b|tf)$",
    "BLOSC": r"^codec=blosc$",
    "CUDA": r"^(--devices=)?cuda(:|$)",
    "MPI": r"^--mpi$",
}


def skip(reason):
    print(reason)
    sys.exit(SKIPPED)


def prepare(words):
    """Returns the real command's words."""
    config = (BUILD / "config.h").read_text()
    for part, pattern in OPTIONAL_PARTS.items():
        if f"#define HAVE_{part} " not in config and any(re.search(pattern, word) for word in words):
            skip(f"this build has no {part}")
    # An example must never reach a real GPU, where managed memory can hang the card.
    simulator = str(BUILD / "tests/sim/simulator.so")
    nccl = "/dev/null/libnccl.so" if "--mpi" in words else simulator  # it cannot span processes
    os.environ.update(VOXSPAN_CUDA_LIBRARY=simulator, VOXSPAN_NCCL_LIBRARY=nccl)
    os.environ.setdefault("VOXSPAN_SIMULATED_MACHINE", "gpus=2")
    words = shrink(words, keeps_voxels=bool(os.environ["OUTPUT_IS_SHOWN"]))
    make_missing_inputs(words)
    return [os.environ["VOXSPAN"], *words]


def voxspan(words):
    return subprocess.call(prepare(words))


def on_ranks(options, words):
    script = '. "$top_srcdir/tests/cluster/common.sh"; cd "$0" && launch "$@"'
    command = prepare(words[words.index("voxspan") + 1:])
    done = subprocess.run(["bash", "-c", script, os.getcwd(), *options, *command],
                          stdout=subprocess.PIPE, text=True, check=False)
    if done.stdout.startswith("1..0 # SKIP "):
        skip(done.stdout.removeprefix("1..0 # SKIP ").strip())
    print(done.stdout, end="")
    return done.returncode


def mpirun(words):
    options = words[:words.index("voxspan")]
    options[options.index("-n") + 1] = "2"
    return on_ranks(options, words)


def srun(words):
    """Slurm's own options go unchecked."""
    return on_ranks(["-n", "2"], words)


def cc(words):
    """With the build's flags, which a sanitised library needs."""
    if not shutil.which("pkg-config"):
        skip("no pkg-config")
    flags = re.findall(r"(?m)^(?:CFLAGS|LDFLAGS) = (.*)", (BUILD / "Makefile").read_text())
    compiler = shlex.split(" ".join([os.environ.get("CC", "cc"), *flags]))
    return subprocess.call([*compiler, "-Wall", "-Wextra", "-Werror", *words])


def pkg_config(words):
    """Describes the library where it was built."""
    only_static = not (BUILD / ".libs/libvoxspan.so").exists()
    return subprocess.call(
        ["env", f"PKG_CONFIG_PATH={BUILD}", "pkg-config", *["--static"] * only_static,
         f"--define-variable=includedir={os.environ['top_srcdir']}/include",
         f"--define-variable=libdir={BUILD}/.libs", *words])


STAND_INS = {"voxspan": voxspan, "mpirun": mpirun, "srun": srun, "cc": cc, "pkg-config": pkg_config}

if __name__ == "__main__":
    sys.exit(STAND_INS[sys.argv[1]](sys.argv[2:]))
