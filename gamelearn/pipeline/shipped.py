"""The workflow and profiles that come with the package, and new workspaces made from them."""

import shutil
from pathlib import Path

from gamelearn.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").exists() else _PACKAGE.parent  # a wheel, or a clone
SNAKEFILE = str(_ROOT / "workflow" / "Snakefile")


def init(folder: Path) -> None:
    """Make a workspace. Nothing that is there is overwritten."""
    template = _PACKAGE / "pipeline" / "template"
    sources = {
        "Snakefile": _ROOT / "Snakefile",
        "config.yaml": template / "config.yaml",
        ".gitignore": template / "gitignore",
    }
    sources |= {str(path.relative_to(_ROOT)): path for path in _ROOT.glob("profiles/*/config.yaml")}
    if (folder / "Snakefile").exists():
        raise InputError(f"{folder} already has a Snakefile. Choose another folder.")
    for name, source in sources.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
