"""The manual's commands and examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from docs import refresh
from gamelearn.cli.main import main
from gamelearn.settings.config import resolve
from gamelearn.settings.config_file import read_config
from gamelearn.settings.reference import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def commands(page):
    """Those of a workspace. Installing and `make` are what CI itself does."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if line.startswith(("snakemake", "gamelearn")) and "studies/" not in line]


def test_commands_and_examples_run_in_a_new_workspace(project, compute, monkeypatch, subtests):
    """One workspace serves every page, as it would a reader."""

    def run(line):
        match shlex.split(line, comments=True):
            case ["gamelearn", *arguments]:
                main(arguments)
            case ["snakemake"]:  # a plain run is tested in tests/pipeline, and far cheaper in this process
                compute(project)
            case ["snakemake", "--configfile", config]:
                compute(project, config)
            case ["snakemake", "--until" | "--forcerun" | "results/demo/game.zarr", *_] as command:
                project.call(*command, "--dry-run")  # tests/pipeline runs these in full
            case command:
                project.call(*command)

    monkeypatch.chdir(project.root)
    shutil.copy(ROOT / "gamelearn/pipeline/template/config.yaml", "config.yaml")
    shutil.copytree(ROOT / "examples", "examples")
    run("snakemake")
    project.configure()  # the pages' commands need a `demo`, and a small one without a report will do
    run("snakemake")
    for page in PAGES:
        with subtests.test(page=str(page.relative_to(ROOT))):
            for line in commands(page):
                run(line)
            if not page.name.startswith("tutorial"):  # those have tests of their own
                refresh.run(page.read_text())


def test_configs_are_valid(tmp_path):
    texts = [
        text
        for page in PAGES
        for text in blocks(page, "yaml")
        if re.search("^experiments:", text, re.MULTILINE)
    ]
    texts += [
        path.read_text() for pattern in ("config.yaml", "studies/*.yaml") for path in ROOT.glob(pattern)
    ]
    for text in texts:
        (tmp_path / "config.yaml").write_text(text)
        assert resolve(read_config([tmp_path / "config.yaml"], {}))


def test_the_tables_of_settings_match_the_models():
    assert reference() in (ROOT / "docs/settings.md").read_text(), "Run `python -m docs.refresh reference`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
