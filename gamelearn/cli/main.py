"""Arguments. A command's code is imported only once it is chosen, so that `--help` is instant."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from gamelearn.errors import InputError

VERSION = "a tag, `current`, `previous`, or the start of a version"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "gamelearn",
        description="Make a workspace, and inspect its datasets and versions. `snakemake` runs the pipeline.",
    )
    top.add_argument(
        "-C", "--workspace", type=Path, default=Path(), metavar="DIR", help="the workspace, if not here"
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(module=module)
        return added

    command("init", "setup", "make a workspace").add_argument("folder", type=Path, metavar="DIR")
    settings = command("settings", "setup", "list every setting with its default")
    settings.add_argument("--schema", action="store_true", help="as a JSON schema, for editors")
    show = command("show", "history", "summarise a version or a dataset, with its lineage")
    show.add_argument(
        "target", nargs="?", help="an experiment, a .zarr folder or a key; by default all experiments"
    )
    show.add_argument("version", nargs="?", default="current", help=VERSION)
    command("log", "history", "list versions, newest first").add_argument("experiment", nargs="?")
    diff = command("diff", "history", "compare two versions: settings, metrics and edges")
    diff.add_argument("experiment")
    diff.add_argument("old", nargs="?", default="previous", help=VERSION)
    diff.add_argument("new", nargs="?", default="current", help=VERSION)
    tag = command("tag", "maintenance", "name a version, which keeps it from gc")
    tag.add_argument("experiment")
    tag.add_argument("name")
    tag.add_argument("version", nargs="?", default="current", help=VERSION)
    tag.add_argument("--delete", action="store_true", help="remove the tag")
    restore = command("restore", "maintenance", "put an earlier version back under results/")
    restore.add_argument("experiment")
    restore.add_argument("version", help=VERSION)
    remove = command(
        "remove", "maintenance", "delete the results and versions of an experiment that is no longer wanted"
    )
    remove.add_argument("experiment")
    command("verify", "maintenance", "check every stored byte; exits with 1 on damage")
    gc = command("gc", "maintenance", "list the datasets that nothing needs, and delete them if asked")
    gc.add_argument("--delete", "--yes", "-y", action="store_true", help="delete what is listed")
    adopt = command(
        "adopt", "answers", "keep a simulator's answers through an edit that changes none of them"
    )
    adopt.add_argument("experiment", nargs="?")
    adopt.add_argument(
        "--from", dest="source", metavar="VERSION", help="a folder of answers, if not the last used"
    )
    adopt.add_argument("--configfile", type=Path, metavar="FILE", help="if not config.yaml")
    forget = command("forget", "answers", "let a simulator be asked again for answers that are gone")
    for one in (adopt, forget):
        one.add_argument("--folder", type=Path, default="data/answers", help="of answers, if not %(default)s")
    return top


def main(arguments: list[str] | None = None) -> None:
    options = vars(parser().parse_args(arguments))
    command = getattr(import_module(f"gamelearn.cli.{options.pop('module')}"), options.pop("command"))
    try:
        command(options.pop("workspace"), **options)
    except BrokenPipeError:  # as with `| head`
        sys.stderr.close()
    except (InputError, OSError) as error:
        sys.exit(f"gamelearn: {error}")
