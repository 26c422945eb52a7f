"""Answers a posted form with a redirect, so that Back and reloading work and no input is lost."""

from dataclasses import dataclass

from starlette.responses import Response

from peerage_domain.errors import PeerageError
from peerage_gateway.console.drafts import Draft
from peerage_gateway.console.visit import Page, Visit
from peerage_gateway.json_rpc import HTTP_STATUS
from peerage_runtime.rpc.errors import relayed


@dataclass(frozen=True, slots=True)
class Form:
    """What a failed request sent, for the error page to offer again."""

    method: str
    page: str


async def keep(visit: Visit) -> Response:
    """For a form that changes nothing. `from_draft` answers it."""
    return visit.go(visit.page, draft=await visit.keep(Draft(visit.fields)))


def from_draft(answer: Page, blank: Page | None = None) -> Page:
    async def page(visit: Visit) -> Response:
        if blank and not visit.text("draft"):
            return await blank(visit)
        visit.fields = (await visit.draft()).fields
        visit.form_method = "POST"
        return await answer(visit)

    return page


async def failed(visit: Visit, error: PeerageError) -> Response:
    if visit.request.method != "POST" or not visit.identified:
        return await _show(
            visit, error, Form(visit.form_method or visit.request.method, visit.page)
        )
    failure = {"failed_page": visit.page, "status": error.status, "cause": str(error)}
    try:
        return visit.go("problem", draft=await visit.keep(Draft(visit.fields | failure)))
    except Exception:  # The database may be what failed.
        return await _show(visit, error, Form("POST", visit.page))


async def problem(visit: Visit) -> Response:
    visit.fields = fields = (await visit.draft()).fields
    page, status, cause = (fields.pop(name, "") for name in ("failed_page", "status", "cause"))
    return await _show(visit, relayed(cause, status, status), Form("POST", page))


async def _show(visit: Visit, error: PeerageError, form: Form) -> Response:
    return await visit.show("error", HTTP_STATUS.get(error.status, 500), error=error, form=form)
