"""Groups of variables, each of which counts as one in attributions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..errors import InputError, listed
from .variables import Variable

Groups = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Player:
    """What an attribution credits: a variable, or a group of them."""

    name: str
    label: str
    #: The positions of its variables among the model's.
    columns: tuple[int, ...]
    is_group: bool = False


def checked_groups(
    groups: Groups | None, known: Collection[str], used: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    """Groups of the `known` columns, cut down to the `used` ones.

    A group is dropped if it is left empty, or is one variable under its own name.
    """
    if not isinstance(groups, Mapping | None):
        raise InputError('Give groups as names with columns, such as {"Size": ["area", "rooms"]}.')
    homes: dict[str, str] = {}
    kept = {}
    for name, given in (groups or {}).items():
        members = _members(name, given, known)
        for member in members:
            if homes.setdefault(member, name) != name:
                raise InputError(
                    f"“{member}” is in the groups “{homes[member]}” and “{name}”. Keep it in one."
                )
        taken = tuple(member for member in members if member in used)
        if taken and taken != (name,):
            kept[name] = taken
    return kept


def _members(name: object, given: object, known: Collection[str]) -> list[str]:
    if not (isinstance(name, str) and name.strip()):
        raise InputError(f"A group needs some text as its name, not {name!r}.")
    columns = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    members = list(dict.fromkeys(map(str, columns)))
    if name in known and members != [name]:
        raise InputError(f"The group “{name}” has the name of a variable. Give it another.")
    if not members:
        raise InputError(f"The group “{name}” is empty. Give it some variables.")
    if unknown := [member for member in members if member not in known]:
        raise InputError(
            f"The group “{name}” holds {listed(unknown)}, which the data lacks. "
            f"Use some of {listed(known)}."
        )
    return members


def players_of(variables: Sequence[Variable], groups: Groups) -> tuple[Player, ...]:
    """The groups and the other variables. A group stands where its earliest variable would."""
    places = {variable.name: j for j, variable in enumerate(variables)}
    players = [
        Player(name, name, tuple(places.pop(member) for member in members), is_group=True)
        for name, members in groups.items()
    ]
    players += [Player(name, variables[j].label, (j,)) for name, j in places.items()]
    return tuple(sorted(players, key=lambda player: min(player.columns)))
