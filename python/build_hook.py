"""Has the Autotools build make the contents of a wheel or an sdist, which hatchling then packs."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OPTIONS = ["--quiet", "--disable-shared", "--disable-dependency-tracking", "--without-mpi"]
# pip hides configure's summary, so a file format is left out only on request.
FORMATS = [f"--with-{name}" for name in ("blosc", "nifti", "tiff", "png", "3mf", "gltf")]
AUTOTOOLS = {"autoreconf": "autoconf", "automake": "automake", "libtoolize": "libtool"}
# Unpacking may shuffle the files' times, and make would then run these.
NO_REGENERATION = ["ACLOCAL=:", "AUTOCONF=:", "AUTOHEADER=:", "AUTOMAKE=:"]
CONFIGURE_ADVICE = ("The reason is above. To leave a library out, set VOXSPAN_CONFIGURE, as in "
                    "VOXSPAN_CONFIGURE='--without-tiff --without-3mf'. docs/building.md lists the packages.")


def run(command: list[str], folder: Path, advice: str = "") -> None:
    environment = {"CFLAGS": "-O2", "CONFIG_SHELL": "/bin/sh", **os.environ}
    if subprocess.run(command, cwd=folder, env=environment, check=False).returncode:
        sys.exit(f"voxspan: {Path(command[0]).name} failed. {advice}")


def require(packages_by_tool: dict[str, str]) -> None:
    missing = " ".join(package for tool, package in packages_by_tool.items() if not shutil.which(tool))
    if missing:
        sys.exit(f"voxspan: the build lacks tools. On Debian or Ubuntu, run: apt-get install {missing}")


def configure(source: Path, build: Path, options: list[str]) -> None:
    is_generated = (source / "configure").exists() and (source / "Makefile.in").exists()
    compiler = {} if os.environ.get("CC") or shutil.which("cc") else {"gcc": "gcc libc6-dev"}
    require({"make": "make"} | compiler | ({} if is_generated else AUTOTOOLS))
    if not is_generated:
        run(["autoreconf", "--install"], source)
    run([str(source / "configure"), *OPTIONS, f"PYTHON={sys.executable}", *options], build, CONFIGURE_ADVICE)


def make(source: Path, build: Path, *targets: str) -> None:
    jobs = [] if "-j" in os.environ.get("MAKEFLAGS", "") else [f"-j{len(os.sched_getaffinity(0))}"]
    run(["make", *jobs, *(NO_REGENERATION if (source / "PKG-INFO").exists() else []), *targets], build)


def wheel_contents(source: Path, build: Path) -> dict[str, Any]:
    configure(source, build, FORMATS + shlex.split(os.environ.get("VOXSPAN_CONFIGURE", "")))
    if "#define HAVE_CUDA 1" not in (build / "config.h").read_text():
        print("voxspan: building for the CPU only; GPUs need nvcc from CUDA 12 or 13", file=sys.stderr, flush=True)
    make(source, build, "python-package", "python/launcher")
    return {
        "force_include": {str(build / "python/package/voxspan"): "voxspan"},
        "shared_scripts": {str(build / "python/launcher"): "voxspan"},
        "pure_python": False,
        # The library is loaded with ctypes, so any Python will do.
        "tag": "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_"),
    }


def sdist_contents(source: Path, build: Path) -> dict[str, Any]:
    """The files of `make dist`, so that `make distcheck` vouches for both."""
    configure(source, build, ["--without-cuda"])
    make(source, build, "distdir", "distdir=sdist")
    return {"force_include": {str(build / "sdist"): "/"}}


class AutotoolsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not sys.platform.startswith("linux"):
            sys.exit("voxspan: only Linux is supported")
        if version == "editable":
            sys.exit("voxspan: there is no editable install. Run `make python-package` in a build folder, "
                     "and put its python/package on PYTHONPATH.")
        self.folder = tempfile.TemporaryDirectory(prefix="voxspan-")
        contents = wheel_contents if self.target_name == "wheel" else sdist_contents
        build_data.update(contents(Path(self.root), Path(self.folder.name)))

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
