"""The manual's commands and examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gamelearn.pipeline.shipped import init
from gamelearn.settings.config import resolve
from gamelearn.settings.config_file import read_config
from gamelearn.settings.reference import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
BIN = Path(sys.executable).parent


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def commands(page):
    """Those of a workspace. Installing and `make` are what CI itself does."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if line.startswith(("snakemake", "gamelearn")) and "studies/" not in line]


def run(arguments, folder):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    init(folder)
    for shipped in ("examples", "data/horns_rev"):
        shutil.copytree(ROOT / shipped, folder / shipped)
    run(["snakemake"], folder)
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) or blocks(page, "python")],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_commands_and_examples_run(page, first_run, tmp_path):
    folder = shutil.copytree(first_run, tmp_path / "workspace")
    run(["bash", "-ec", "\n".join(commands(page))], folder)
    run(["python", "-c", "\n".join(blocks(page, "python"))], folder)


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
    assert reference() in (ROOT / "docs/settings.md").read_text(), (
        "Paste `gamelearn settings` into docs/settings.md"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
