"""Makes each file that an example reads, unless an earlier example wrote it. Its name says what it is."""

import os
import re
import subprocess
from pathlib import Path

SOLID = "--sphere radius=2.5 voxel=0.5 --box size=7,3,3 voxel=0.5 --union"
HOLE = "--capsule from=0,-5,0 to=0,5,0 radius=1 voxel=0.5"
FOG = "--sphere radius=2.5 center=0,2,0 voxel=0.5 --fog"
SMOKE = (f"{FOG} --rename density {FOG} --rename temperature --merge "
         f"{FOG} --calc vec(-z,1,x) --rename velocity --merge")

STEPS_BY_NAME = {
    r"hole.*\.(obj|ply|stl|off|3mf|glb|gltf)": f"{HOLE} --mesh",
    r".*\.(obj|ply|stl|off|3mf|glb|gltf)": f"{SOLID} --mesh",
    r".*\.(npy|nrrd|nhdr|vol|tif|nii|nii\.gz)": "--sphere radius=10 voxel=1 --fog --calc 100*v",
    r"(smoke|fire|dust|cloud).*\.n?vdb": SMOKE,
    r"(fog|fade|mask).*\.n?vdb": FOG,
    r".*\.n?vdb": SOLID,
}


def make(name):
    if name.endswith(".xyz"):
        Path(name).write_text("".join(f"{i / 100} 0 {i % 3 / 100}\n" for i in range(20)))
    steps = next((steps for like, steps in STEPS_BY_NAME.items() if re.fullmatch(like, name)), None)
    if steps:
        subprocess.run([os.environ["VOXSPAN"], "--quiet", "run", *steps.split(), "-o", name], check=True)


def names_read(words):
    """Those of inputs and outputs alike, less the outputs."""
    written = {words[i + 1] for i, word in enumerate(words[:-1]) if word == "-o"}
    if "convert" in words:
        written.add([word for word in words if "." in word or word == "-"][1])
    names = [re.sub("^(field|mask)=", "", word) for word in words]
    return [name for name in names if name not in written and re.fullmatch(r"[\w#/.-]+\.\w+", name)]


def frames_of(name, words):
    if "--frames" not in words:
        return [name]
    numbers = re.findall(r"\d+", words[words.index("--frames") + 1])[:2]
    return [re.sub("#+", lambda run, number=number: number.zfill(len(run[0])), name)
            for number in numbers]


def make_missing_inputs(words):
    for pattern in names_read(words):
        for name in frames_of(pattern, words):
            if not Path(name).exists():
                make(name)
