"""Tools that a later release could add, registered as that release would register them."""

from contextlib import contextmanager
from dataclasses import replace

from connectors import urls
from connectors.api import tools as tools_api
from connectors.mcp import catalog
from connectors.tools import gmail_reads, gmail_writes
from connectors.tools.families import Family
from connectors.tools.registry import TOOLS
from tests.people import MAIL

# Both start wide open, so only what a person stored can hold them back.
_OPEN = {"default": "always_allow", "shared_default": "always_allow"}
_ORGANIZE = Family(id="family:organize", title="Organize", writes=True, **_OPEN)
_ATTACHMENTS = Family(id="family:attachments", title="Open attachments", writes=False, **_OPEN)
NEW_READ = replace(gmail_reads.LIST_LABELS, id="gmail.label.count", title="Count labels")
NEW_SEND = replace(gmail_writes.SEND, id="gmail.message.resend", title="Send again")
NEW_WRITING_FAMILY = replace(gmail_writes.DRAFT, id="gmail.message.file", title="File", family=_ORGANIZE)
NEW_READING_FAMILY = replace(NEW_READ, id="gmail.attachment.list", title="List files", family=_ATTACHMENTS)
_OUTCOMES = {None: "runs", "CONNECTOR_APPROVAL_REQUIRED": "asks", "CONNECTOR_TOOL_BLOCKED": "blocked"}


def outcome(agent, tool):
    """What happens when the agent calls a tool that takes a mail, or no parameters, in a fresh turn."""
    agent.new_turn()
    code = agent.call(tool.id, MAIL | {"subject": tool.title} if tool.writes else {}).code
    return _OUTCOMES.get(code, code)


@contextmanager
def upgrading(monkeypatch):
    """Gives a function that adds the tools to the running Console."""
    routes = list(urls.urlpatterns)

    def add_tools():
        for tool in (NEW_READ, NEW_SEND, NEW_WRITING_FAMILY, NEW_READING_FAMILY):
            monkeypatch.setitem(TOOLS, tool.id, tool)
            monkeypatch.setitem(catalog.BY_NAME, tool.id.replace(".", "_"), tool)
            urls.urlpatterns.append(tools_api._route(tool))

    yield add_tools
    urls.urlpatterns[:] = routes
