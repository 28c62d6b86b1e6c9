"""From a request to its reply: act, start the view's tasks, wait a moment, and render."""

from collections.abc import Hashable, Mapping

from ..compute.jobs import Job
from ..compute.task import works
from ..pages import shell
from ..pages.board import BoardPage
from ..pages.controls import Controls
from ..pages.data import NEEDS_SECRET, DataPage
from ..pages.learn import LessonPage
from ..pages.page import Page, Window
from ..pages.recovery import Recovery
from ..pages.regions import Update
from ..pages.workspace import WorkspacePage
from ..state.view import View, read_address
from ..workspaces.stored import StoredWorkspace
from .dispatch import dispatch
from .protocol import Reply, Request
from .services import RequestContext, workspace_key

#: Seconds for which a reply waits for work, so that quick results arrive together. It waits that
#: long for each visitor in the queue, up to the second figure: many visitors who kept asking would
#: leave no time for their own work.
GATHER, LONGEST_GATHER = 0.25, 4
#: If the other cards need more seconds than this, the browser draws the first meanwhile. For less,
#: another request costs more than it saves.
WORTH_A_REQUEST = 0.025


def reply_to(context: RequestContext, request: Request) -> Reply:
    registry = context.registry
    adopted = request.store is not None and registry.observations.adopt(request.store)
    address, problems = dispatch(context, request)
    stored = context.stored_at(address)
    if stored is not None:
        stored.load_in_background()
        if "page=data" in address or not stored.workspace.models:
            stored.review_in_background()
        stored.wait(GATHER if not stored.is_open or "page=data" in address else 0)
    # Read before rendering: work that ends meanwhile must still get another request.
    pending, unopened = (stored.busy, not stored.is_open) if stored else (False, False)
    view, passed_over = read_address(address, registry, registry.observations)
    if not context.caller.admitted and workspace_key(request.address) not in ("", *registry):
        passed_over = [NEEDS_SECRET]
    if not unopened:
        # Until its workspace is open, an address is neither judged nor rewritten.
        address, problems = view.address, problems + passed_over
    page = _page(context, view, stored)
    jobs = _gather(context, request, view, page)
    pending |= not all(job.done for job in jobs.values())

    controls, update = Controls(), Update(request.shown)
    window = Window(*(min(max(side, 260), 8000) for side in (request.width, request.height)))
    with context.services.jobs.pause():
        rendered = page.render(jobs, window, controls)
    update.add(shell.navigation(view.workspace.key, view.page, registry.titles, controls))
    update.add(shell.tools(view.page, registry.policy.uploads))
    for region in rendered.regions:
        update.add(region)
    for key, state in rendered.charts.items():
        if (chart := state.get("chart")) and chart["signature"] == request.drawn.get(key):
            del state["chart"]
    if problems or request.actions:
        update.children["notices"] = shell.notices(problems)
    return Reply(
        address=address,
        workspace=view.workspace.key,
        children=update.children,
        shown=update.signatures,
        controls=controls.props,
        dialog=rendered.dialog,
        cards=rendered.charts,
        pending=pending,
        adopted=adopted,
    )


def _page(context: RequestContext, view: View, stored: StoredWorkspace | None) -> Page:
    if view.page == "board":
        return BoardPage(view, context.services.contents)
    if view.page == "learn":
        return LessonPage(view)
    registry, caller = context.registry, context.caller
    recovery = Recovery(registry.deleted(), caller.personal_link * registry.policy.uploads)
    if stored:
        return WorkspacePage(view, stored, recovery)
    return DataPage(view, registry.policy, recovery, caller.admitted)


def _gather(
    context: RequestContext, request: Request, view: View, page: Page
) -> Mapping[Hashable, Job]:
    queue, needed = context.services.jobs, page.tasks()
    visitor = f"{context.owner or request.visitor} {request.visitor}"
    quick = page.quick_tasks() if request.actions else ()
    wanted = works(view.workspace, [*quick, *needed, *page.next_tasks()])
    jobs = queue.want(visitor, wanted, anew=bool(request.actions))
    patience = min(GATHER * max(queue.waiting_visitors, 1), LONGEST_GATHER)
    if not request.shown:
        # The browser takes longer to build a new page than most cards take, and asks meanwhile.
        patience = 0
    awaited = {task: job for task in needed if not (job := jobs[task]).done}
    first = [jobs[task] for task in page.first_tasks(awaited.keys())] if awaited else []

    def is_time() -> bool:
        left = sum(not job.done for job in awaited.values())
        if not (left and first and all(job.done for job in first)):
            return not left
        spent = sum(job.seconds for job in awaited.values())
        # Laying out a card takes about as long again as computing it.
        rest = 2 * spent * left / max(len(awaited) - left, 1)
        return rest > WORTH_A_REQUEST and queue.waiting_visitors <= 1

    queue.wait(is_time, patience)
    return jobs
