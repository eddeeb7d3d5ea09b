import os
import subprocess

import voxspan


def test_the_package_has_the_version_of_the_command():
    printed = subprocess.check_output([os.environ.get("VOXSPAN", "voxspan"), "--version"], text=True)
    assert printed == f"voxspan {voxspan.__version__}\n"
