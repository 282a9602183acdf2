"""The config of a Snakemake workflow, which gamelearn shares with the user's own rules."""

import re
from pathlib import Path
from typing import Any

import yaml

from gamelearn.settings.config import Config
from gamelearn.settings.config_file import merged, read_config


def workflow_settings(workflow: Any, config: dict[str, Any]) -> dict[str, Any]:
    """The values to validate. It also fills `config` from config.yaml, unless Snakemake has read another file."""
    values, overrides = config, workflow.config_settings.config or {}
    if not workflow.modifier.skip_configfile:  # or else a module was handed its config
        # Snakemake would merge a user's file into the default one, and read `007` as 7.
        files = workflow.overwrite_configfiles or workflow.configfiles
        values = read_config(files or ["config.yaml"], overrides)
        if not files:
            config |= merged(_typed(Path("config.yaml"), values), overrides)
    # A key that the Snakefile reads is the user's, however much it looks like a misspelling.
    source = Path(workflow.main_snakefile).read_text("utf-8")
    own = set(re.findall(r"""config(?:\[|\.get\()["'](\w+)""", source)) - set(Config.model_fields)
    return {key: value for key, value in values.items() if key not in own}


def _typed(path: Path, texts: dict[str, Any]) -> dict[str, Any]:
    """With numbers as numbers, as Snakemake's `configfile` gives them."""
    try:
        return yaml.safe_load(path.read_bytes())
    except (ValueError, yaml.YAMLError):  # a name that looks like an impossible date, say
        return texts
