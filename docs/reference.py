"""The page reference.md, from the signatures and docstrings of the public functions."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Literal, get_args, get_origin, get_type_hints

import networkx

import gamelearn
from gamelearn.model import arguments

TOPICS = {
    "Search a simulator": ["solve", "suggest"],
    "Get samples": ["read_table", "from_arrays", "query_simulator", "generate_game", "query_oracle"],
    "Learn": ["learn", "edges", "predict"],
    "Decide": ["equilibria", "team_optimum", "regret", "decide"],
    "Check": ["learning_curve", "score", "certify", "theory_penalty"],
    "Open and export": ["open_version", "to_networkx", "write_graphml"],
    "Plot": [name for name in gamelearn.__all__ if name.startswith("plot_")],
}
OPENING = """\
# Python reference

Every name here is an attribute of `gamelearn`. The page is made from the docstrings, so `help(gamelearn.learn)` says the same.
Samples, games and results are xarray datasets, whose variables [Datasets](datasets.md) lists. The parameters of
`generate_game`, `query_oracle`, `read_table`, `query_simulator`, `solve` and `learn` are also [the settings of a config](settings.md).

Input that you can fix raises `gamelearn.InputError`, a `ValueError` whose message names the cause. `gamelearn.__version__` is the
installed version, and `gamelearn.SNAKEFILE` is the path of the workflow, for [use as a Snakemake module](clusters.md)."""

TYPES = """\
## Types

The signatures use these abbreviations. `ArrayLike` is numpy's: a number, a nested list or an array."""


def sections(function: Callable) -> dict[str, str]:
    """A numpydoc docstring by heading. What comes before the first has the empty one."""
    opening, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(function) or "", flags=re.MULTILINE)
    return {title: text.strip() for title, text in zip(["", *rest[::2]], [opening, *rest[1::2]], strict=True)}


def entries(section: str) -> dict[str, str]:
    """Each line of a section that is not indented, and the text below it."""
    found = re.findall(r"^(\S.*)\n((?: +.*\n?)+)", section, re.MULTILINE)
    return {names: " ".join(text.split()) for names, text in found}


def page() -> str:
    index = [
        f"| {topic} | {', '.join(f'[`{name}`](#{name})' for name in names)} |"
        for topic, names in TOPICS.items()
    ]
    parts = [OPENING, "\n".join(["| to | call |", "| --- | --- |", *index])]
    for topic, names in TOPICS.items():
        parts += [f"## {topic}", *(_function(getattr(gamelearn, name)) for name in names)]
    aliases = re.findall(r"^(\w+): TypeAlias( = .*\n)", inspect.getsource(arguments), re.MULTILINE)
    return "\n\n".join([*parts, TYPES, "```text\n" + "".join(map("".join, aliases)) + "```\n"])


def _function(function: Callable) -> str:
    doc, types = sections(function), hints(function)
    rows = [
        f"| {', '.join(f'`{name}`' for name in names.split(', '))} | {text}{_one_of(types.get(names), text)} |"
        for names, text in entries(doc.get("Parameters", "")).items()
    ]
    parts = [f"### {function.__name__}", doc[""], f"```text\n{_signature(function)}\n```"]
    parts += ["\n".join(["| parameter | meaning |", "| --- | --- |", *rows])]
    parts += [f"**Returns** `{kind}`. {text}" for kind, text in entries(doc.get("Returns", "")).items()]
    return "\n\n".join([*parts, f"```pycon\n{doc.get('Examples', '')}\n```"])


def hints(function: Callable) -> dict[str, object]:
    return get_type_hints(function, localns={"nx": networkx})  # which the package imports late


def choices(kind: object) -> list[str]:
    """The words that a type allows."""
    if get_origin(kind) is Literal:
        return [word for word in get_args(kind) if isinstance(word, str)]
    return [word for member in get_args(kind) for word in choices(member)]


def _one_of(kind: object, text: str) -> str:
    words = [f"`{word}`" for word in choices(kind)]
    return "" if all(word in text for word in words) else f" One of {', '.join(words)}."


def _signature(function: Callable) -> str:
    """With the types as the source spells them, and the values of the defaults."""
    source = ast.parse(inspect.getsource(function)).body[0].args
    types = {one.arg: ast.unparse(one.annotation) for one in source.args + source.kwonlyargs}
    words = []
    for name, one in inspect.signature(function).parameters.items():
        words += ["*"] if one.kind is one.KEYWORD_ONLY and "*" not in words else []
        default = "" if one.default is one.empty else f" = {_value(one.default)}"
        words.append(f"{name}: {types[name]}{default}".replace("'", '"'))
    line = f"{function.__name__}({', '.join(words)})"
    listed = textwrap.indent("".join(f"{word},\n" for word in words), "    ")
    return line if len(line) <= 100 else f"{function.__name__}(\n{listed})"


def _value(default: object) -> str:
    return repr(str(default) if hasattr(default, "__fspath__") else default)
