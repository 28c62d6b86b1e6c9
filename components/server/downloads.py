"""Files made from a view. Each holds final results, and is None while those are worked out."""

import pandas as pd

from ...explain import InputError
from ..compute.cards import cards_for, evaluate
from ..compute.task import works
from ..export.report import Report, ReportPlan
from ..figures.builder import Canvas
from ..state.view import View, read_address
from ..workspaces.naming import unique
from .services import RequestContext

TABLE_WAIT, REPORT_WAIT = 15, 1


def card_table(context: RequestContext, address: str, key: str) -> pd.DataFrame | None:
    """The numbers behind a card, for every model that is on."""
    view = _view(context, address)
    cards, visitor = cards_for(view, key), f"{context.owner} download {key} {address}"
    needed = works(view.workspace, (task for card in cards for task in card.query.tasks))
    if (jobs := context.services.jobs.finished(visitor, needed, TABLE_WAIT)) is None:
        return None
    tables = []
    for made in evaluate(cards, [Canvas()] * len(cards), jobs):
        if made.content is None:
            raise InputError(" ".join(made.problems))
        if made.problems:
            raise InputError(" ".join([*made.problems, "The file would lack those numbers."]))
        tables.append(table := made.content.table())
        if made.card.cohort:
            table.insert(0, unique("cohort", table.columns), made.card.cohort)
    return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)


def report(context: RequestContext, address: str) -> Report | None:
    plan, visitor = ReportPlan(_view(context, address)), f"{context.owner} report {address}"
    jobs = context.services.jobs.finished(visitor, plan.works, REPORT_WAIT)
    return None if jobs is None else plan.made(jobs)


def _view(context: RequestContext, address: str) -> View:
    """A file must be of what was asked for, or else not be made."""
    if stored := context.stored_at(address):
        stored.load()
    view, problems = read_address(address, context.registry, context.registry.observations)
    if problems:
        raise InputError(" ".join(problems))
    if not view.workspace.models:
        raise InputError("This workspace has no model on the board.")
    return view
