"""The page on which a proposal is read, commented on and decided."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods

from library import access, comments, proposals
from library.models import Proposal
from library.pages import files
from library.pages.lookups import item_of, parse_number, proposal_of
from organizations.models import Membership
from ravi_console.core.errors import Conflict, PayloadInvalid
from ravi_console.core.pages import posted_choice

LONGEST_REASON, LONGEST_QUOTE = 500, 300
_COMMENT_ACTIONS, _DECISIONS = {"comment", "resolve", "reopen"}, {"submit", "publish", "reject", "withdraw"}


def _decide(request: HttpRequest, member: Membership, proposal: Proposal, action: str) -> str:
    """Publish, reject, submit or withdraw the proposal, and return the message to show."""
    if action == "publish":
        proposals.publish(member, proposal, shown=request.POST.get("fingerprint", ""))
        return f"Published as version {proposal.published_version}."
    if action == "reject":
        access.require_publisher(member, proposal.item.project)
        if not 1 <= len(reason := request.POST.get("reason", "").strip()) <= LONGEST_REASON:
            raise PayloadInvalid(f"Tell its author why, in at most {LONGEST_REASON} characters.")
        proposals.reject(member, proposal, reason)
        return "Rejected."
    if action == "submit":
        proposals.submit(member, proposal)
        return "Submitted for review."
    proposals.withdraw(member, proposal)
    return "Withdrawn."


def _comment(request: HttpRequest, member: Membership, proposal: Proposal, action: str) -> str:
    """Add a comment, or resolve or reopen a thread, and return the URL of that thread."""
    form = request.POST
    shown, thread = form.get("fingerprint", ""), form.get("thread", "")
    if action == "comment":
        line = parse_number(typed) if (typed := form.get("line", "")) else None
        body, path = form.get("body", ""), form.get("path", "")
        comment = comments.add(member, proposal, body, shown=shown, path=path, line=line, parent_id=thread)
    else:
        comment = comments.set_resolved(member, proposal, thread, resolved=action == "resolve")
    return f"{proposal.review_path}?{urlencode({'read': shown})}#{comment.parent_id or comment.pk}"


def _threads(member: Membership, proposal: Proposal, *, reviews: bool) -> list[dict[str, Any]]:
    """Return the proposal's comments grouped into threads, each with the line that it quotes."""
    rows = list(proposal.comments.select_related("author__user", "resolved_by__user").order_by("created_at"))
    lines = {path: files.lines_of(proposal.files.get(path, "")) for path in {row.path for row in rows}}
    threads: dict[str, dict[str, Any]] = {}
    for row in rows:
        if row.parent_id is None:
            outdated = row.round < proposal.round
            quoted = lines[row.path][row.line - 1 : row.line] if row.line and not outdated else []
            threads[row.pk] = {
                "first": row,
                "comments": [],
                "outdated": outdated,
                "quote": "".join(quoted)[:LONGEST_QUOTE],
                "can_resolve": comments.can_resolve(member, proposal, row, reviews=reviews),
            }
    for row in rows:
        threads[row.parent_id or row.pk]["comments"].append(row)
    return list(threads.values())


def _page(request: HttpRequest, member: Membership, proposal: Proposal, *, status: int = 200) -> HttpResponse:
    item, fingerprint = proposal.item, proposals.fingerprint(proposal)
    reviews, can_comment = access.can_publish(member, item.project), comments.can_comment(member, proposal)
    base = item.versions.filter(number=proposal.base_version).first()
    # Commenting loads the page again, far below the files, which may have changed since they were read.
    read = request.POST.get("fingerprint") or request.GET.get("read") or fingerprint
    context = {
        "member": member,
        "item": item,
        "path": item.path,
        "proposal": proposal,
        "fingerprint": fingerprint,
        "changed_since_read": read != fingerprint,
        "read": read[:100],
        "can": access.abilities(member, proposal, reviews=reviews),
        "can_comment": can_comment,
        "threads": _threads(member, proposal, reviews=reviews),
        "typed": request.POST or request.GET,
    }
    query = urlencode({"read": read[:100]}) if can_comment else ""
    context |= files.comparison_context(base, proposal, comment_query=query)
    return render(request, "library/proposal.html", context, status=status)


@require_http_methods(["GET", "POST"])
def proposal_page(request: HttpRequest, kind: str, scope: str, slug: str, number: int) -> HttpResponse:
    member, item = item_of(request, kind, scope, slug)
    proposal = proposal_of(member, item, number)
    if request.method == "GET":
        return _page(request, member, proposal)
    action = posted_choice(request, "action", _COMMENT_ACTIONS | _DECISIONS)
    try:
        if action in _COMMENT_ACTIONS:
            return redirect(_comment(request, member, proposal, action))
        messages.success(request, _decide(request, member, proposal, action))
    except (Conflict, PayloadInvalid) as error:
        # On the page itself, so that what was typed is not lost.
        messages.warning(request, error.message)
        return _page(request, member, proposal_of(member, item, number), status=error.status)
    return redirect(proposal.review_path)
