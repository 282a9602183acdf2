"""Commands for getting started."""

import json
import shlex
import shutil
import sys
from pathlib import Path

from gamelearn.pipeline import shipped


def init(root: Path, folder: Path) -> None:
    shipped.init(root / folder)
    snakemake = Path(sys.executable).with_name("snakemake")
    run = "snakemake" if shutil.which("snakemake") == str(snakemake) else shlex.quote(str(snakemake))
    print(
        f"Made a workspace. Edit its config.yaml, or run it as it is:\n  cd {shlex.quote(str(root / folder))}\n  {run}"
    )


def settings(root: Path, schema: bool) -> None:
    from gamelearn.settings.config import Config
    from gamelearn.settings.reference import reference

    print(json.dumps(Config.model_json_schema(), indent=1) if schema else reference())
