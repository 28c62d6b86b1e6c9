"""The one exchange between browser and server.

The browser sends its address, the actions taken since its last question and what it shows. The
answer holds the new address and whatever must change. A browser has one question out at a time,
and asks again while work is pending, so an older answer cannot overtake a newer one.
"""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode

import pandas as pd

from ...explain import InputError
from ..compute.cards import card_for, progress_of
from ..compute.jobs import JobQueue, Work
from ..compute.task import Task
from ..export.report import Report, ReportPlan
from ..figures.builder import Canvas
from ..formatting import url_lists
from ..pages import dialogs, shell
from ..pages.board import Board, ContentCache, Window
from ..pages.controls import Controls
from ..pages.data import data_page
from ..pages.learn import LessonPage
from ..pages.regions import Update
from ..pages.workspace import workspace_page
from ..state import actions, observations
from ..state.view import View, read_address
from ..workspaces import changes
from ..workspaces.cache import WorkspaceCache
from ..workspaces.registry import WorkspaceRegistry
from ..workspaces.stored import StoredWorkspace
from .idempotency import IdempotencyCache

#: Seconds for which an answer waits for work, so that quick results arrive together. It waits that
#: long for each visitor in the queue, up to the second figure: a crowd that kept asking would leave
#: no time for its own work.
GATHER, LONGEST_GATHER = 0.25, 4
DOWNLOAD_WAIT, REPORT_WAIT = 15, 1
NO_BOARD = "The board needs a working model. Add a model file, or fit one here."
GONE = "That workspace has been deleted, so nothing was changed."
_WITHOUT_MODELS = ("rows", "page", "lesson", "learn:")


@dataclass
class Services:
    """What all visitors' conversations share."""

    jobs: JobQueue = field(default_factory=JobQueue)
    contents: ContentCache = field(default_factory=ContentCache)
    room: WorkspaceCache = field(default_factory=WorkspaceCache)
    repeats: IdempotencyCache = field(default_factory=IdempotencyCache)


class Conversation:
    def __init__(
        self, registry: WorkspaceRegistry, common: Services | None = None, owner: str = ""
    ) -> None:
        """`owner` names the browser, where browsers are told apart."""
        common = common or Services()
        self.registry, self.jobs, self._contents = registry, common.jobs, common.contents
        self._room, self._repeats, self._owner = common.room, common.repeats, owner

    def answer(self, question: Mapping[str, Any]) -> dict[str, Any]:
        address, store, problems = self._act(question)
        controls, update = Controls(), Update(question["shown"])
        stored = self._stored_at(address)
        if stored is not None:
            stored.load_in_background()
            stored.wait(GATHER if stored.loaded is None or "page=data" in address else 0)
        # Read before rendering: work that ends meanwhile must still get another question.
        pending, unopened = (stored.busy, stored.loaded is None) if stored else (False, False)
        view, passed_over = read_address(address, self.registry, store)
        if not unopened:
            # Until its workspace is open, an address is neither judged nor rewritten.
            address, problems = view.address, problems + passed_over
        board = Board(view) if view.page == "board" else None
        lesson = LessonPage(view) if view.page == "learn" else None
        works = _works(board.questions()) if board else lesson.works if lesson else {}
        visitor = f"{self._owner or question['visitor']} {question['visitor']}"
        coming = _works(board.coming() if board else ())
        jobs = self.jobs.want(visitor, works | coming, anew=bool(question["actions"]))
        patience = min(GATHER * max(self.jobs.waiting_visitors, 1), LONGEST_GATHER)
        self.jobs.wait(lambda: all(jobs[key].done for key in works), patience)
        pending |= not all(job.done for job in jobs.values())
        update.add(shell.navigation(view.workspace.key, view.page, self.registry.titles, controls))
        update.add(shell.tools(view.page, self.registry.policy.uploads))
        cards: dict[str, dict[str, Any]] = {}
        dialog: dict[str, Any] = {"opened": False}
        window = Window(*(min(max(question[side], 260), 8000) for side in ("width", "height")))
        if board is not None:
            with self.jobs.pause():
                page, cards = board.render(jobs, window, controls, self._contents)
            if view.dialog:
                body, dialog = dialogs.dialog(view, controls, progress_of(board.rows, jobs))
                update.add(body)
        elif lesson is not None:
            page, cards = lesson.render(jobs, window.width, controls)
        else:
            page = (
                workspace_page(stored, view, controls)
                if stored
                else data_page(view.workspace, self.registry.policy)
            )
        update.add(page)
        for key, state in cards.items():
            if state.get("chart") and state["chart"]["signature"] == question["drawn"].get(key):
                del state["chart"]
        if problems or question["actions"]:
            update.children["notices"] = shell.notices(problems)
        return {
            "address": address,
            "workspace": view.workspace.key,
            "children": update.children,
            "shown": update.signatures,
            "controls": controls.props,
            "dialog": dialog,
            "cards": cards,
            "pending": pending,
        } | ({} if store is question["store"] else {"store": store})

    def table(self, address: str, method: str) -> pd.DataFrame:
        """The numbers behind a card."""
        view = self._opened(address)
        if not view.workspace.models:
            raise InputError("This workspace has no model on the board.")
        card = card_for(view, method)
        asked = [question for group in card.questions.values() for question in group]
        jobs = self.jobs.want(f"{self._owner} download {method} {address}", _works(asked))
        self.jobs.wait(lambda: not card.progress(jobs).waiting, DOWNLOAD_WAIT)
        progress = card.progress(jobs)
        if progress.waiting or not progress.answered:
            raise InputError(" ".join(progress.messages(view.models)) or "It is not ready yet.")
        content = card.content(progress, Canvas())
        if isinstance(content, str):
            raise InputError(content)
        return content.table()

    def report(self, address: str) -> Report | None:
        """The report on a view, or None while it is being worked out."""
        order = ReportPlan(self._opened(address))
        jobs = self.jobs.finished(f"{self._owner} report {address}", order.works, REPORT_WAIT)
        return None if jobs is None else order.made(jobs)

    def _stored_at(self, address: str) -> StoredWorkspace | None:
        key = _key(address)
        stored = self.registry.stored(key if key in self.registry else next(iter(self.registry)))
        if stored is not None:
            self._room.use(stored)
        return stored

    def _opened(self, address: str) -> View:
        """The view for a file, which must be of what was asked for or else not be made."""
        if stored := self._stored_at(address):
            stored.load()
        view, problems = read_address(address, self.registry)
        if problems:
            raise InputError(" ".join(problems))
        return view

    def _act(self, question: Mapping[str, Any]) -> tuple[str, Any, list[str]]:
        """The address and the browser's store after the actions, and what could not be done.

        Each action goes through the address, so none can reach a view that a link could not.
        """
        address, store, problems = question["address"], question["store"], []
        for action in question["actions"]:
            name, key = action["name"], _key(address)
            if key and key not in self.registry and name != "example":
                # The workspace that is shown instead must not take what was meant for that one.
                problems.append(GONE)
                break
            stored = self._stored_at(address)
            do = partial(self._do, stored, name, action["value"], address)
            try:
                if stored and name != "example":
                    which = (self._owner, question["visitor"], action["id"])
                    address, _ = self._repeats.once(which, partial(do, None))
                else:
                    address, store = do(store)
            except InputError as error:
                problems.append(str(error))
            if name == "workspace:delete":
                break
        return address, store, problems

    def _do(
        self, stored: StoredWorkspace | None, name: str, value: Any, address: str, store: Any
    ) -> tuple[str, Any]:
        if stored and not stored.loaded and name not in ("example", "workspace:delete"):
            with suppress(InputError):
                stored.load()
        view, _ = read_address(address, self.registry, store)
        if name == "example":
            page = view.page if view.workspace.models else "board"
            kept = {"methods": url_lists.join(view.methods), "page": page}
            return "?" + urlencode({"example": value, **kept}), store
        if name.startswith("workspace:"):
            if stored is None:
                raise InputError("This workspace cannot be changed.")
            if name == "workspace:delete":
                self.registry.delete(stored)
                return "?page=data", store
            changes.apply(stored, name.removeprefix("workspace:"), value)
            kept = {"page": "data", "rows": str(view.row_page)}
            return "?" + urlencode({"example": stored.key, **kept}), store
        if not view.workspace.models and value == "board":
            raise InputError(NO_BOARD)
        if not view.workspace.models and not name.startswith(_WITHOUT_MODELS):
            return address, store
        after = actions.apply(view, name, value)
        if after.saved != view.saved:
            store = observations.save(store, view.workspace, view.saved, after.saved)
        return after.address, store


def _key(address: str) -> str:
    return dict(parse_qsl(address.removeprefix("?"))).get("example", "")


def _works(questions: Iterable[Task]) -> dict[Hashable, Work]:
    return {question.key: question.work for question in questions}
