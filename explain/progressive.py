"""Methods that can give a rough result early, and then ever better ones."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .methods.difference import difference, difference_steps
from .methods.importance import importance, importance_steps
from .methods.shapley import shapley, shapley_steps
from .methods.shapley_values import shapley_values, shapley_values_steps

#: Each takes its method's arguments, and ends with its method's result.
_STEPS: Mapping[Callable[..., Any], Callable[..., Iterator[Any]]] = {
    difference: difference_steps,
    importance: importance_steps,
    shapley: shapley_steps,
    shapley_values: shapley_values_steps,
}


def successive_results(function: Callable[..., Any], *given: Any, **options: Any) -> Iterator[Any]:
    """The last is `function(*given, **options)`."""
    if function in _STEPS:
        yield from _STEPS[function](*given, **options)
    else:
        yield function(*given, **options)
