import pytest

from gamelearn.cli.main import main


@pytest.fixture
def cli(capsys):
    def call(root, *arguments):
        main(["-C", str(root), *arguments])
        return capsys.readouterr().out

    return call
