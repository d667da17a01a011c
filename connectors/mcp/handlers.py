"""The MCP server's methods: greeting, listing tools and calling one. The executor makes every decision."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from importlib.metadata import version
from typing import Any, TypeVar

from django.core.cache import cache
from mcp.server.context import CallNext, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError, UrlElicitationRequiredError
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    ElicitRequest,
    ElicitRequestURLParams,
    InputRequiredResult,
    ListToolsResult,
    PaginatedRequestParams,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from agents_directory.turns.turn import Turn
from approvals.api import checked_approval_id
from approvals.errors import ApprovalRequired
from connectors.execution import executor
from connectors.execution.actions import Call
from connectors.mcp import catalog, results
from ravi_console.core.api import as_console_error, parse
from ravi_console.core.threads import in_django_thread

T = TypeVar("T")
Context = ServerRequestContext[Any, Any]
TURN = "ravi.turn"
_FIRST_WITH_LINKS = "2025-11-25"
_POLL_SECONDS = 0.25
_REMEMBER_CLIENT_SECONDS = 30 * 24 * 3600


def _turn(context: Context) -> Turn:
    assert context.request is not None
    turn: Turn = context.request.scope[TURN]
    return turn


def _opens_links_key(turn: Turn) -> str:
    """Return the cache key that says whether this client can open a link for its user."""
    return f"mcp-opens-links:{turn.grant_id or (turn.agent and turn.agent.pk)}"


class Handlers:
    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self.server: Server[Any] = Server(
            "ravi-console",
            title="Ravi Console",
            version=version("ravi-console"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            # No argument is mirrored in a header. Without this, the SDK lists the tools for every call.
            get_tool_input_schema=lambda name: None,
        )
        self.server.middleware = [self._greet]

    async def _run(self, work: Callable[..., T], *arguments: Any) -> T:
        return await in_django_thread(self._threads, work, *arguments)

    async def _offer(self, context: Context) -> catalog.Offer:
        try:
            return await self._run(catalog.Offer.to, _turn(context))
        except Exception as error:
            raise MCPError(INTERNAL_ERROR, results.explanation(as_console_error(error))) from None

    async def _greet(self, ctx: Context, call_next: CallNext) -> Any:
        """Add instructions to the reply to a client's greeting. They depend on who asks, and the SDK's own cannot."""
        result = await call_next(ctx)
        if ctx.method not in {"initialize", "server/discover"} or not isinstance(result, dict):
            return result
        if ctx.method == "initialize":
            # An older client says this only once, and we keep no session.
            opens_links = "url" in ((ctx.params or {})["capabilities"].get("elicitation") or {})
            await self._run(cache.set, _opens_links_key(_turn(ctx)), opens_links, _REMEMBER_CLIENT_SECONDS)
        return result | {"instructions": (await self._offer(ctx)).instructions()}

    async def _list_tools(self, context: Context, _: PaginatedRequestParams | None) -> ListToolsResult:
        return ListToolsResult(tools=(await self._offer(context)).tools())

    async def _call_tool(
        self, context: Context, params: CallToolRequestParams
    ) -> CallToolResult | InputRequiredResult:
        if params.name != catalog.WAIT and params.name not in catalog.BY_NAME:
            raise MCPError(INVALID_PARAMS, f"There is no tool {params.name[:80]!r}.")
        try:
            return results.success(await self._execute(_turn(context), params))
        except ApprovalRequired as error:
            # Offer the link once. Whatever the client then answers, only the browser decides.
            first_time = (
                params.name != catalog.WAIT and not params.request_state and "approvalUrl" in error.details
            )
            return (await self._elicit(context, error) if first_time else None) or results.failure(error)
        except Exception as error:
            return results.failure(as_console_error(error))

    async def _execute(self, turn: Turn, params: CallToolRequestParams) -> dict[str, Any]:
        """Run a tool, or wait for an approval and run what it approved."""
        arguments = dict(params.arguments or {})
        if params.name == catalog.WAIT:
            wait = parse(catalog.Wait, arguments)
            await self._until_decided(turn, wait)
            return await self._run(executor.resume, turn, wait.approval_id)
        approval_id = checked_approval_id(params.request_state or "")
        if approval_id and any(
            getattr(answer, "action", "") == "accept" for answer in (params.input_responses or {}).values()
        ):
            await self._until_decided(turn, parse(catalog.Wait, {"approvalId": approval_id}))
        tool, account = catalog.BY_NAME[params.name], str(arguments.pop("account", None) or "")
        given = results.SMALLER_DEFAULTS.get(tool.id, {}) | arguments
        shared = account == catalog.SHARED
        call = Call(turn, tool.id, given, "" if shared else account, approval_id, shared=shared)
        return await self._run(executor.execute, call)

    async def _until_decided(self, turn: Turn, wait: catalog.Wait) -> None:
        """Wait until the approval is decided or the time is up, holding no thread and no database connection."""
        loop = asyncio.get_running_loop()
        until = loop.time() + wait.seconds
        while loop.time() < until and await self._run(executor.is_undecided, turn, wait.approval_id):
            await asyncio.sleep(_POLL_SECONDS)
        # The member's pause flag came with the credential, and may have changed since.
        await self._run(partial(turn.membership.refresh_from_db, fields=["paused"]))

    async def _elicit(self, context: Context, error: ApprovalRequired) -> InputRequiredResult | None:
        """Ask the client to open the approval's page, in its protocol version's way. Return None if it cannot."""
        approval_id = error.details["approvalId"]
        link = ElicitRequestURLParams(
            message="Review this in Ravi Console, and approve or deny it there.",
            url=error.details["approvalUrl"],
        )
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            declared = context.session.client_capabilities
            if declared and declared.elicitation and declared.elicitation.url is not None:
                return InputRequiredResult(
                    input_requests={"approval": ElicitRequest(params=link)}, request_state=approval_id
                )
        elif context.protocol_version >= _FIRST_WITH_LINKS and await self._run(
            cache.get, _opens_links_key(_turn(context))
        ):
            raise UrlElicitationRequiredError(
                [link.model_copy(update={"elicitation_id": approval_id})], results.explanation(error)
            )
        return None
