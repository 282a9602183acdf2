"""Loading and calling a user's simulator, with their own errors in view."""

import faulthandler
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from gamelearn.errors import InputError
from gamelearn.samples.data_files import Activity
from gamelearn.samples.imports import watching
from gamelearn.settings.base import suggest
from gamelearn.settings.simulator import SimulatorSettings

Function = Callable[..., Any]


class CallError(InputError):
    """One call has failed. Others may not."""


class Caller:
    """Calls a function in this process."""

    def __init__(
        self, settings: SimulatorSettings, function: Function | None, answers: Path, stack: ExitStack
    ) -> None:
        self.settings, self.activity = settings, Activity()
        self._running: Callable[[], AbstractContextManager] = nullcontext
        self.imported: Callable[[], dict[Path, str]] = dict
        if not faulthandler.is_enabled():
            faulthandler.enable(2)  # a crash in compiled code then says where it happened
        if function is None:
            path = Path(settings.file).resolve()
            imports = stack.enter_context(watching(path.parent, answers))
            self.imported, self.activity, self._running = imports.seen, imports.activity, imports.running
            with self._running():
                function = _load(settings, path)
        self.function = function

    def __call__(self, actions: np.ndarray, keywords: Mapping[str, Any]) -> np.ndarray:
        """The payoffs (batch, player) at `actions`."""
        failed = f"The simulator {self.settings.function} failed. Its other answers are kept"
        with _shown(failed, CallError), self._running():
            answer = self.function(actions.copy(), **deepcopy(keywords))  # it may change them
        return _payoffs(answer, actions, self.settings)


def _load(settings: SimulatorSettings, path: Path) -> Function:
    # Under its own name, workers that the simulator starts can import it; but it must hide no other module.
    spec = find_spec(path.stem) if path.stem.isidentifier() and path.stem not in sys.modules else None
    module = ModuleType(path.stem if spec and spec.origin == str(path) else "_simulator")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with _shown(f"{settings.file} failed while it was loaded"):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    function = vars(module).get(settings.name)
    if not callable(function):
        defined = [name for name, value in vars(module).items() if callable(value)]
        raise InputError(
            f"{settings.file} has no function {settings.name!r}. {suggest(settings.name, defined)}"
        )
    return function


def _payoffs(answer: Any, actions: np.ndarray, settings: SimulatorSettings) -> np.ndarray:
    if hasattr(answer, "columns") and sorted(map(str, answer.columns)) == sorted(settings.players):
        answer = answer.rename(columns=str)[settings.players]
    expected = f"{settings.function} must return numbers of shape (batch, player) = {actions.shape[:2]}"
    try:
        if answer is None or np.iscomplexobj(answer):
            raise TypeError("None" if answer is None else "complex numbers")
        payoffs = (
            np.ma.filled(answer.astype(float), np.nan) if np.ma.isMA(answer) else np.array(answer, float)
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}, but its answer is not such an array: {error}.") from None
    if payoffs.shape != actions.shape[:2]:
        raise InputError(f"{expected}, not {payoffs.shape}. It was given actions of shape {actions.shape}.")
    return payoffs


@contextmanager
def _shown(what: str, kind: type[InputError] = InputError) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == __file__:
            frames = frames.tb_next
        theirs = "".join(traceback.format_exception(type(error), error, frames))
        raise kind(f"{what}.\n\n{theirs.rstrip()}") from error
