"""Public functions describe their parameters, agree with the settings of a config, and show their types."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gamelearn
from docs import reference
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.settings.game import GameSettings, OracleSettings
from gamelearn.settings.seek import NextSettings
from gamelearn.settings.simulator import SimulatorSettings
from gamelearn.settings.table import TableSettings

ROOT = Path(__file__).parents[2]
FUNCTIONS = [name for name in gamelearn.__all__ if name.islower()]
SIMULATOR = {"function": "sim.py:payoffs", "players": 2}
# function: its settings, those without a default, and those that it does not take
SETTINGS = {
    "generate_game": (GameSettings, {}, ()),
    "query_oracle": (OracleSettings, {}, ()),
    "read_table": (TableSettings, {"path": "plays.csv"}, ()),
    "query_simulator": (SimulatorSettings, SIMULATOR, ("seek", "tolerance", "conditions")),
    "solve": (SimulatorSettings, SIMULATOR | {"seek": "equilibrium"}, ()),
    "suggest": (NextSettings, {}, ()),
    "learn": (EstimatorSettings, {}, ()),
    "learning_curve": (EstimatorSettings, {"method": "auto"}, ()),
}
REWORDED = {("solve", "seek"), ("solve", "samples"), ("query_simulator", "samples")}  # one setting, two uses


def descriptions(function):
    found = reference.entries(reference.sections(function)["Parameters"])
    return {name: text for names, text in found.items() for name in names.split(", ")}


def words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_described_and_the_example_runs(name, request, tmp_path, monkeypatch):
    function = getattr(gamelearn, name)
    assert sorted(descriptions(function)) == sorted(inspect.signature(function).parameters)
    assert set(reference.hints(function)) == {*descriptions(function), "return"}
    if "open_version" in function.__doc__:
        request.getfixturevalue("compute")(request.getfixturevalue("project"))
    monkeypatch.chdir(tmp_path / "a workspace" if "open_version" in function.__doc__ else tmp_path)
    example = doctest.DocTestParser().get_doctest(reference.sections(function)["Examples"], {}, name, None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        example
    )
    assert tried and not failed


@pytest.mark.parametrize("name", SETTINGS)
def test_keywords_agree_with_the_settings(name):
    function, (model, required, lacked) = getattr(gamelearn, name), SETTINGS[name]
    parameters, types = inspect.signature(function).parameters, reference.hints(function)
    fields = {key: field for key, field in model.model_fields.items() if key not in lacked}
    assert set(fields) <= set(parameters)
    defaults = {key: parameters[key].default for key in fields}
    assert model.parse(defaults | required) == model.parse(required)
    for key, field in fields.items():
        assert set(reference.choices(types[key])) == set(reference.choices(field.annotation)) - {"theory"}, (
            key
        )
        text = descriptions(function)[key]
        if not text.startswith("As for") and (name, key) not in REWORDED:
            assert words(field.description) in words(text), f"Describe `{key}` as {model.__name__} does."


@pytest.mark.parametrize(
    ("name", "keyword", "message"),
    [
        ("learn", "metod", "metod: `learn` has no such setting. Did you mean 'method'"),
        ("generate_game", "sead", "Did you mean 'seed'"),
        ("query_simulator", "seek", "Call `gamelearn.solve`"),
    ],
)
def test_a_wrong_keyword_names_the_right_one(name, keyword, message):
    with pytest.raises(gamelearn.InputError, match=message):
        getattr(gamelearn, name)(**{keyword: 1})


def test_the_page_lists_every_function_as_its_docstring_has_it():
    assert sorted(name for names in reference.TOPICS.values() for name in names) == sorted(FUNCTIONS)
    assert (ROOT / "docs/reference.md").read_text() == reference.page(), (
        "Run `python -m docs.refresh reference`."
    )


def test_importing_is_lazy_and_gives_the_version():
    code = "import sys, gamelearn; print(gamelearn.__version__, 'numpy' in sys.modules)"
    version = re.search(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)[1]
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [version, "False"]
