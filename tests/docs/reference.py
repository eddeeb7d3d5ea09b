"""Checks the manual's links, its table of contents, and that it covers what `voxspan help` lists."""

import os
import re
import subprocess

from pages import ROOT, all_pages, prose_of, text_of
from tap import run_cases

README = ROOT / "README.md"
COMMAND_PAGE = ROOT / "docs/command.md"


def links_of(page, text):
    """Each is a path, and an anchor that may be empty."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", text)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path if path else page).resolve(), anchor


def sections_of(page):
    """The text under each anchor, as GitHub forms them, down to the next heading of its rank."""
    prose = prose_of(page)
    sections = {}
    for heading in re.finditer(r"(?m)^(#+) (.*)", prose):
        anchor = re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-")
        sections[anchor] = re.split(f"(?m)^#{{1,{len(heading[1])}}} ", prose[heading.end():])[0]
    return sections


def help_text(*topic):
    return subprocess.check_output([os.environ["VOXSPAN"], "help", *topic], text=True)


def dashed_terms(text):
    return set(re.findall(r"(?m)^  (--?[a-z][\w-]*)", text))


def rows_by_term(section):
    """The rows of a section's tables, under each step or option that their first cell names."""
    rows = {}
    for row in re.findall(r"(?m)^\| .*", sections_of(COMMAND_PAGE)[section]):
        for term in re.findall(r"`(--?[a-z][\w-]*)", row.split(" | ")[0]):
            rows[term] = row
    return rows


def with_linked_sections(row):
    linked = [sections_of(path).get(anchor, "") for path, anchor in links_of(COMMAND_PAGE, row)]
    return "\n".join([row, *linked])


def test_every_link_and_anchor_resolves():
    broken = [f"{page.name}: {path}#{anchor}" for page in all_pages()
              for path, anchor in links_of(page, prose_of(page))
              if not path.exists() or (anchor and anchor not in sections_of(path))]
    assert not broken, broken


def test_the_table_in_the_readme_lists_every_page():
    table = "\n".join(re.findall(r"(?m)^\| .*", sections_of(README)["manual"]))
    listed = {path for path, _ in links_of(README, table)}
    missing = {page.resolve() for page in all_pages() if page != README} - listed
    assert not missing, missing


def test_the_commands_are_those_of_help():
    known = set(re.findall(r"(?m)^  ([a-z]+) ", help_text().split("Global options")[0]))
    listed = set(re.findall(r"(?m)^\| `([a-z]+)", sections_of(COMMAND_PAGE)["commands"]))
    assert known and known == listed, known ^ listed


def test_the_global_options_are_those_of_help():
    known = dashed_terms(help_text()) - dashed_terms(help_text("run"))
    listed = set(rows_by_term("global-options"))
    assert known and known == listed, known ^ listed


def test_the_steps_are_those_of_help():
    known = dashed_terms(help_text("run"))
    listed = set(rows_by_term("steps"))
    assert known and known == listed, known ^ listed


def test_each_key_and_choice_is_in_its_row_or_in_a_section_that_the_row_links_to():
    missing = []
    for step, row in rows_by_term("steps").items():
        text = with_linked_sections(row)
        for key, form in re.findall(r"(?m)^  ([a-z-]+)=(\S+)", help_text(step)):
            choices = set(re.findall(r"\b[a-z0-9][a-z0-9-]*", form)) - {"yes", "no"}
            if not re.search(f"[` ]{key}=", text) or any(choice not in text for choice in choices):
                missing.append(f"{step} {key}={form}")
    assert not missing, missing


def test_each_key_in_a_row_exists():
    unknown = [f"{step} {key}=" for step, row in rows_by_term("steps").items()
               for key in re.findall(r"`([a-z-]+)=", row.split(" | ")[1])
               if f"\n  {key}=" not in help_text(step)]
    assert not unknown, unknown


def test_each_function_that_a_page_names_is_declared():
    headers = "".join(map(text_of, ROOT.glob("include/**/*.h")))
    declared = set(re.findall(r"\w+", headers))
    unknown = [f"{page.name}: {name}" for page in all_pages()
               for name in re.findall(r"`((?:vxs|VXS)_\w*[^\W_])[`(]", prose_of(page))
               if name not in declared]
    assert not unknown, unknown


run_cases([case for name, case in list(globals().items()) if name.startswith("test_")])
