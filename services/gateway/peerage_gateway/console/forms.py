"""Answers a posted form with a redirect, so that Back and reloading work and no input is lost."""

from dataclasses import dataclass

from starlette.responses import Response

from peerage_domain.errors import PeerageError
from peerage_gateway.console.drafts import Draft
from peerage_gateway.console.page_context import Page, PageContext
from peerage_gateway.http_errors import HTTP_STATUS
from peerage_runtime.rpc.errors import relayed


@dataclass(frozen=True, slots=True)
class Form:
    """What a failed request sent, for the error page to offer again."""

    method: str
    page: str


async def keep(ctx: PageContext) -> Response:
    """Saves a form that changes nothing, and redirects to the page that `from_draft` serves."""
    return ctx.redirect(ctx.page, draft=await ctx.save_draft(Draft(ctx.fields)))


def from_draft(answer: Page, blank: Page | None = None) -> Page:
    async def page(ctx: PageContext) -> Response:
        if blank and not ctx.param("draft"):
            return await blank(ctx)
        ctx.fields = (await ctx.draft()).fields
        ctx.form_method = "POST"
        return await answer(ctx)

    return page


async def failed(ctx: PageContext, error: PeerageError) -> Response:
    if ctx.request.method != "POST" or not ctx.identified:
        return await _show(ctx, error, Form(ctx.form_method or ctx.request.method, ctx.page))
    failure = {"failed_page": ctx.page, "status": error.status, "cause": str(error)}
    try:
        return ctx.redirect("problem", draft=await ctx.save_draft(Draft(ctx.fields | failure)))
    except Exception:  # The database may be what failed.
        return await _show(ctx, error, Form("POST", ctx.page))


async def problem(ctx: PageContext) -> Response:
    ctx.fields = fields = (await ctx.draft()).fields
    page, status, cause = (fields.pop(name, "") for name in ("failed_page", "status", "cause"))
    return await _show(ctx, relayed(cause, status, status), Form("POST", page))


async def _show(ctx: PageContext, error: PeerageError, form: Form) -> Response:
    return await ctx.render("error", HTTP_STATUS.get(error.status, 500), error=error, form=form)
