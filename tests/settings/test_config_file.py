import pytest

from gamelearn import InputError
from gamelearn.settings.config_file import read_config


def read(tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    return read_config([tmp_path / "config.yaml"], {})


def chained(form, count):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {form % {'n': n}}\n" for n in range(count))


ENDLESS = {
    "mapping": ("seed: 1\nexperiments: &a {b: *a}", "contains itself.*line 2"),
    "list": ("players: &a [*a]", "contains itself"),
    "merge": ("a: &a {<<: *a}", "contains itself"),
    "doubling lists": (chained("[*a%(n)d, *a%(n)d]", 40), "past the limit"),
    "doubling merges": (chained("{<<: [*a%(n)d, *a%(n)d]}", 40), "past the limit"),
    "deep aliases": (chained("{x: *a%(n)d}", 400), "past the limit"),
    "deep brackets": ("a: " + "[" * 600 + "]" * 600, "past the limit"),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_settings_without_end_are_refused(tmp_path, kind):
    text, message = ENDLESS[kind]
    with pytest.raises(InputError, match=rf"config\.yaml.*{message}"):
        read(tmp_path, text)


def test_aliases_and_merges_work(tmp_path):
    values = read(tmp_path, "a: &a {x: 1, y: []}\nb: {<<: *a, x: 2}\nc: *a")
    assert values == {"a": {"x": "1", "y": []}, "b": {"x": "2", "y": []}, "c": {"x": "1", "y": []}}
