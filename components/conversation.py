"""The one exchange between browser and server.

The browser sends its address, the actions taken since its last question and what it shows. The
answer holds the new address and whatever must change. A browser has one question out at a time,
and asks again while work is pending, so an older answer cannot overtake a newer one.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from ..explain import InputError
from . import actions, lists, observations
from .cards import card_for, progress_of
from .catalog import METHODS
from .figures.sheet import Canvas
from .jobs import Job, Jobs
from .pages import dialogs, shell
from .pages.board import Board, Contents, Window
from .pages.controls import Controls
from .pages.data import data_page
from .pages.regions import Update
from .questions import Question
from .view import View, read_address
from .workspaces import Workspace

#: Seconds for which an answer waits for work, so that quick results arrive together.
GATHER = 0.25
DOWNLOAD_WAIT = 15


class Conversation:
    def __init__(self, workspaces: Mapping[str, Workspace]) -> None:
        self.workspaces = workspaces
        self.jobs = Jobs()
        self._contents = Contents()

    def answer(self, question: Mapping[str, Any]) -> dict[str, Any]:
        view, store, problems = self._act(
            question["address"], question["actions"], question["store"]
        )
        controls, update = Controls(), Update(question["shown"])
        board = Board(view) if view.page == "board" else None
        jobs = self._want(question["visitor"], list(board.questions()) if board else [])
        self.jobs.wait(lambda: all(job.done for job in jobs.values()), GATHER)
        # Read before rendering: a job that ends meanwhile must still get another question.
        pending = not all(job.done for job in jobs.values())
        update.add(shell.navigation(view, self.workspaces, controls))
        cards: dict[str, dict[str, Any]] = {}
        dialog: dict[str, Any] = {"opened": False}
        if board is None:
            update.add(data_page(view.workspace))
        else:
            window = Window(max(question["width"], 260), question["height"])
            page, cards = board.render(jobs, window, controls, self._contents)
            update.add(page)
            if view.dialog == "rows":
                update.add(dialogs.finder(view, controls, progress_of(board.rows, jobs)))
                dialog = {"opened": True, "title": "Find a row", "size": 1120}
            elif view.dialog:
                method = METHODS[view.dialog]
                update.add(dialogs.guide(method))
                dialog = {"opened": True, "title": f"How to read this: {method.name}", "size": 640}
        for key, state in cards.items():
            if state.get("chart") and state["chart"]["signature"] == question["drawn"].get(key):
                del state["chart"]
        if problems or question["actions"]:
            update.children["notices"] = shell.notices(problems)
        return {
            "address": view.address,
            "children": update.children,
            "shown": update.signatures,
            "controls": controls.props,
            "dialog": dialog,
            "cards": cards,
            "pending": pending,
        } | ({} if store is question["store"] else {"store": store})

    def table(self, address: str, method: str) -> pd.DataFrame:
        """The numbers behind a card."""
        view, _ = read_address(address, self.workspaces)
        card = card_for(view, method, [view.observation(name) for name in view.observations])
        asked = [question for group in card.questions.values() for question in group]
        jobs = self._want(f"download {method} {address}", asked)
        self.jobs.wait(lambda: not card.progress(jobs).waiting, DOWNLOAD_WAIT)
        progress = card.progress(jobs)
        if progress.waiting or not progress.answered:
            raise InputError(" ".join(progress.messages(view.models)) or "It is not ready yet.")
        content = card.content(progress, Canvas())
        if isinstance(content, str):
            raise InputError(content)
        return content.table

    def _want(self, visitor: str, questions: Sequence[Question]) -> dict[Hashable, Job]:
        return self.jobs.want(visitor, {question.key: question.run for question in questions})

    def _act(
        self, address: str, taken: Sequence[Mapping[str, Any]], store: Any
    ) -> tuple[View, Any, list[str]]:
        view, problems = read_address(address, self.workspaces, store)
        for action in taken:
            try:
                if action["name"] == "example":
                    kept = {"methods": lists.join(view.methods), "page": view.page}
                    address = urlencode({"example": action["value"], **kept})
                else:
                    after = actions.apply(view, action["name"], action["value"])
                    if after.saved != view.saved:
                        store = observations.stored(store, view.workspace, after.saved)
                    address = after.address
            except InputError as error:
                problems.append(str(error))
                continue
            # Through the address, so that an action can reach no view that a link could not.
            view, more = read_address(address, self.workspaces, store)
            problems += more
        return view, store, problems
