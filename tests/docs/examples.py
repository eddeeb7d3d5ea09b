"""Runs the examples of every page, or of those named, in order and in one folder a page.

Each line of an `sh` block is a command. In a `console` block, commands follow `$ `, and the lines
after one are all that it prints, where `...` stands for any text. Bash runs each command, with the
programs of stand_ins.py first on its PATH. Those of a `console` block keep their voxel sizes.
"""

import os
import re
import shlex
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

from pages import ROOT, all_pages, blocks_of, prose_of
from stand_ins import SKIPPED, STAND_INS

SHELL_LANGUAGES = {"sh", "console"}
# python/tests/test_guide.py runs the `python` blocks. A `py` block needs a GPU.
OTHER_LANGUAGES = {"c", "cpp", "cuda", "json", "make", "cmake", "py", "python", "text"}

ASSIGNMENTS = r"""(?:\w+=(?:'[^']*'|"[^"]*"|\S)*\s*)*"""
RUN_HERE = {*STAND_INS, "awk", "for", "mkdir", "printf"}
LEFT_TO_BUILD_TESTS = re.compile(
    r"(\.+/)?(bootstrap|configure)|\.ci/.*|build/.*|make|autoreconf|cd|git|tar|sudo|apt-get|ldconfig"
    r"|nvcc|pip|c\+\+|compute-sanitizer|man|source|\.")

Example = namedtuple("Example", "line command output")  # output is None unless the page shows it


def is_whole(command):
    if command.startswith("awk ") and command.count("'") % 2:
        return False
    return not command.endswith("\\") and (
        not command.startswith("for ") or re.search(r"\bdone$", command))


def examples_of(block):
    shows_output = block.language == "console"
    examples = []
    for number, line in enumerate(block.text.splitlines(), block.line):
        last = examples[-1] if examples else None
        if last and not is_whole(last.command):
            examples[-1] = last._replace(command=f"{last.command}\n{line}")
        elif last and shows_output and not line.startswith("$ "):
            last.output.append(line)
        elif line and not line.startswith("#"):
            examples.append(Example(number, line.removeprefix("$ "), [] if shows_output else None))
    return examples


def matches(shown, printed):
    pattern = ".*".join(map(re.escape, "\n".join(shown).split("...")))
    return re.fullmatch(pattern, printed.rstrip("\n"), re.DOTALL)


class Reader:
    """Someone who types a page's commands into one shell. Each method returns None, or a verdict."""

    def __init__(self, folder):
        self.folder = folder
        self.variables = []
        self.program = None  # the page's last whole C program
        self.built = set()

    def read(self, block):
        if block.language not in OTHER_LANGUAGES:
            return "not ok", f"a block needs one of {sorted(SHELL_LANGUAGES | OTHER_LANGUAGES)}"
        if block.language == "text" and re.search(r"(?m)^(\$|voxspan) ", block.text):
            return "not ok", "commands belong in an sh or a console block"
        self.program = block.text if block.language == "c" and "int main(" in block.text else None
        return None

    def follow(self, example):
        command = re.sub(r"\S*tools/voxspan\b", "voxspan", example.command)
        words = re.sub(f"^(export )?{ASSIGNMENTS}", "", command.replace("\\\n", "")).split()
        if not words or words[0].startswith("#"):
            self.variables.append(command)
            return None
        if words[0] == "cc":
            return self.compile(command, words, example.output)
        if words[0] in RUN_HERE or words[0] in self.built:
            return self.run(command, example.output)
        if LEFT_TO_BUILD_TESTS.fullmatch(words[0]) or words[0].startswith("./"):
            if re.search(r"(&&|;|\|) *voxspan ", command):
                return "not ok", "put the voxspan command on a line of its own"
            return None
        return "not ok", f"this test neither runs '{words[0]}' nor leaves it to tests/build"

    def compile(self, command, words, output):
        source = next((word for word in words if re.fullmatch(r"\w+\.c", word)), None)
        if not (source and self.program and "-o" in words):
            return None
        (self.folder / source).write_text(self.program, encoding="utf-8")
        verdict = self.run(command, output)
        if verdict == ("ok", ""):
            self.built.add("./" + words[words.index("-o") + 1])
        return verdict

    def run(self, command, output):
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", "\n".join([*self.variables, command])],
            cwd=self.folder, env={**os.environ, "OUTPUT_IS_SHOWN": "" if output is None else "yes"},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            encoding="utf-8", errors="replace", timeout=600, check=False)
        if done.returncode == SKIPPED:
            return "ok", "# SKIP " + done.stdout.splitlines()[-1]
        if done.returncode:
            return "not ok", f"status {done.returncode}:\n{done.stdout}"
        if output is not None and not matches(output, done.stdout):
            return "not ok", "\n".join(["the page shows:", *output, "it printed:", done.stdout])
        return "ok", ""


def verdicts_of(page):
    name = page.relative_to(ROOT)
    folder = Path("pages", name).resolve()
    folder.mkdir(parents=True)
    reader = Reader(folder)
    if re.search(r"(?m)^( {4,}(\$ )?voxspan | *(```|~~~))", prose_of(page)):
        yield str(name), ("not ok", "an open fence, or a command outside any")
    for block in blocks_of(page):
        if block.language not in SHELL_LANGUAGES:
            yield f"{name}:{block.line}", reader.read(block)
            continue
        for example in examples_of(block):
            # TAP would take a # for the start of a directive.
            title = " ".join(example.command.replace("#", "N").split())[:70]
            yield f"{name}:{example.line}: {title}", reader.follow(example)


def put_stand_ins_on_path():
    folder = Path("bin").resolve()
    folder.mkdir()
    script = shlex.join([sys.executable, "-B", "-S", str(Path(__file__).with_name("stand_ins.py"))])
    for name in STAND_INS:
        (folder / name).write_text(f'#!/bin/bash\nPATH=$REAL_PATH exec {script} {name} "$@"\n')
        (folder / name).chmod(0o755)
    os.environ["REAL_PATH"] = os.environ["PATH"]
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    libraries = [os.environ["top_builddir"] + "/.libs", os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))


def main():
    put_stand_ins_on_path()
    count = 0
    for page in [ROOT / name for name in sys.argv[1:]] or all_pages():
        for title, verdict in verdicts_of(page):
            if verdict:
                count += 1
                result, detail = verdict
                if result == "not ok":
                    detail = "".join("\n# " + line for line in detail.splitlines())
                print(f"{result} {count} - {title} {detail}".rstrip(), flush=True)
    print(f"1..{count}")


if __name__ == "__main__":
    main()
