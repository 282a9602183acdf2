"""Kinds of value that tables and simulators share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ValidationError, WrapValidator


def _text(value: Any) -> Any:
    """Paths, and whole numbers used as names."""
    if hasattr(value, "__fspath__") or (isinstance(value, int) and not isinstance(value, bool)):
        return str(value)
    return value


def plain(value: Any) -> Any:
    """Arrays and tuples as lists."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(value: Any) -> Any:
    value = plain(value)
    return value if isinstance(value, list) else [] if value is None else [value]


def _different(names: list[str]) -> list[str]:
    seen: set[str] = set()
    for name in names:
        if not name.strip():
            raise ValueError("a name is empty.")
        if name in seen:
            raise ValueError(f"{name!r} is listed twice.")
        seen.add(name)
    return names


def expecting(forms: str) -> WrapValidator:
    """One message for a value that may take several forms."""

    def check(value: Any, validate: Any) -> Any:
        try:
            return validate(plain(value))
        except ValidationError:
            raise ValueError(f"expected {forms}, not {value!r:.80}.") from None

    return WrapValidator(check)


Text = Annotated[str, BeforeValidator(_text)]
Names = Annotated[list[Text], BeforeValidator(_listed), AfterValidator(_different)]  # one name, or a list
Pair = tuple[float, float]
Bounds = Annotated[
    Pair | list[Pair] | dict[Text, Pair | list[Pair]],
    expecting("[low, high], a list of such pairs, or `player: [low, high]`"),
]


def each_bound(bounds: Any, players: list[str], decisions: int) -> list[list[Pair]]:
    """The pair of each player and decision. Raises ValueError where `bounds` does not fit them."""
    if isinstance(bounds, dict):
        if strangers := sorted(set(bounds) - set(players)):
            raise ValueError(f"there is no player {strangers[0]!r}.")
        if forgotten := [name for name in players if name not in bounds]:
            raise ValueError(f"there are none for the player {forgotten[0]!r}.")
        given = [bounds[name] for name in players]
    elif isinstance(bounds, list) and len(bounds) == len(players):
        if len(bounds) == decisions and len(set(bounds)) > 1:
            raise ValueError("the pairs could be for players or for decisions. Write `player: [pair, ...]`.")
        given = bounds
    else:
        given = [bounds] * len(players)
    result = [pairs if isinstance(pairs, list) else [pairs] * decisions for pairs in given]
    for name, pairs in zip(players, result, strict=True):
        if len(pairs) != decisions:
            raise ValueError(
                f"{len(pairs)} pairs fit neither {len(players)} players nor {decisions} decision(s)."
            )
        for low, high in pairs:
            if low > high:
                raise ValueError(f"expected [low, high], but {low:g} is above {high:g} for player {name!r}.")
    fixed = all(low == high for pairs in result for low, high in pairs)
    if (
        fixed and len(players) == 2 and not isinstance(bounds, dict) and result[0] < result[1]
    ):  # ([0, 0], [1, 1])
        raise ValueError(
            "no action could vary. Give [low, high] for each player, not all lows and all highs."
        )
    return result
