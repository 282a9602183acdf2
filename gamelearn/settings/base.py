"""The base of all settings: strict keys, and one readable message for whatever is wrong."""

import re
import reprlib
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator, model_validator

from gamelearn.errors import InputError


class Invalid(ValueError):
    """Raised by a validator that sees several keys, to name the one at fault."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else all of them."""
    choices = list(choices)
    near = get_close_matches(str(word).lower(), choices, n=1, cutoff=0.6)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(choices)}."


def check_name(name: str, what: str) -> str:
    """Names become folders, so they must not reach outside the workspace."""
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or name.endswith(".zarr"):
        raise InputError(
            f"{reprlib.repr(name)} cannot name the {what}. Use up to 60 letters, digits, '_', '-' and '.', "
            "starting with a letter or a digit."
        )
    return name


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Any, where: str = "") -> Self:
        """Validate `values`, found under the dotted key `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_explain(error, values, where)) from None

    @classmethod
    def among(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        """Those of a public function's arguments, as `locals()` gives them, that are these settings."""
        return {name: value for name, value in arguments.items() if name in cls.model_fields}

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise Invalid(str(key), f"there is no such setting. {suggest(key, cls.model_fields)}")
        return values

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        kinds = get_args(kind) if type(None) in get_args(kind) else (kind,)
        if get_origin(kinds[0]) is Literal and len(kinds) <= 2 and isinstance(value, str):
            choices = get_args(kinds[0])
            word = value.strip().lower().replace("-", "_").replace(" ", "_")
            if word not in choices:
                raise ValueError(f"{value!r} is not a choice. {suggest(word, choices)}")
            return word
        if isinstance(value, bool) and bool not in kinds and {int, float} & set(kinds):
            raise ValueError(f"expected a number, not {value}.")
        if int in kinds and isinstance(value, str) and "e" in value.lower():
            try:
                return float(value)  # 1e4 samples
            except ValueError:
                pass
        return value


def _explain(error: ValidationError, values: Any, where: str) -> str:
    first = error.errors()[0]
    keys = [where] if where else []
    for key in first["loc"]:
        # The location also names members of unions, which are not keys of the user's.
        if isinstance(values, dict) and (key in values or first["type"] == "missing"):
            keys.append(str(key))
            values = values.get(key)
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, Invalid):
        keys.append(cause.key)
    if cause is not None:
        message = str(cause)
    elif first["type"] == "missing":
        message = "this setting is required."
    elif first["type"] in ("model_type", "dict_type"):
        message = f"expected settings as `key: value`, not {reprlib.repr(first['input'])}."
    else:
        expected = first["msg"].replace("Input should be", "expected").split(", unable to")[0]
        message = f"{expected}, not {reprlib.repr(first['input'])}."
    return f"{'.'.join(keys)}: {message}" if keys else message
