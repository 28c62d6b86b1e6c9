"""A model's fast path for a table with further levels or other types, on the same trees."""

import copy
from dataclasses import replace
from functools import partial

from .lazy_path import LazyFastPath
from .path import FastPath


class ReboundPath(LazyFastPath):
    """Its known path belongs to another binding, which cannot decode all of this one's codes."""

    def _decide(self) -> None:
        known, self._known = self._known and self._known.get(), None
        if known:
            self._path = self._verified(lambda: self._rebound(known).on_new_rows(self._reference))
        super()._decide()

    def _rebound(self, known: FastPath) -> FastPath:
        binding, members = self._predictor.binding, []
        for place, member in enumerate(known.members):
            features = copy.copy(member.features)
            features._prepare, features._inputs = partial(binding.features, place), binding.inputs
            members.append(replace(member, features=features))
        return replace(known, members=members)
