"""The tables of settings in the manual, from the models themselves."""

import json
from typing import Any, Literal, get_args, get_origin

from gamelearn.settings.base import Settings
from gamelearn.settings.config import Config
from gamelearn.settings.experiment import Experiment


def reference() -> str:
    sections: dict[str, type[Settings]] = {"Top level": Config, "An experiment": Experiment}
    for name, field in Experiment.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Settings):
                sections[f"`{name}`"] = kind
    return "\n\n".join(f"### {title}\n\n{_table(model)}" for title, model in sections.items())


def _table(model: type[Settings]) -> str:
    rows = ["| setting | default | meaning |", "| --- | --- | --- |"]
    for name, field in model.model_fields.items():
        unset = field.default is None or field.default_factory
        default = "required" if field.is_required() else ""
        if not (default or unset):
            default = "`{}`".format(json.dumps(field.default).strip('"'))
        choices = ", ".join(f"`{choice}`" for choice in _choices(field.annotation))
        rows.append(
            f"| `{name}` | {default} | {field.description}{f' One of {choices}.' if choices else ''} |"
        )
    return "\n".join(rows)


def _choices(kind: Any) -> tuple[str, ...]:
    kinds = [member for member in get_args(kind) if member is not type(None)]
    if get_origin(kind) is Literal:
        return tuple(kinds)
    return _choices(kinds[0]) if len(kinds) == 1 and type(None) in get_args(kind) else ()
