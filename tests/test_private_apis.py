"""Every use of a library's private API in the server, and a test that the library still has it.

A private name can change in any release, and an override of one then stops running without an error. After an
upgrade, a failure here says which of our modules to look at. The last tests fail for a use that is not listed.
"""

import ast
import inspect
import logging
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
import structlog
from django.db import connection, transaction

from organizations.models import User
from ravi_console.core import fleet
from ravi_console.core.sqlite import base as sqlite

ROOT = Path(__file__).parent.parent
PACKAGES = (
    "agents_directory",
    "approvals",
    "connectors",
    "crons",
    "demo",
    "library",
    "organizations",
    "ravi_console",
)

_IDP, _OIDC = "allauth.idp.oidc.views", "allauth.socialaccount.providers.openid_connect.views"
_DB = "django.db.backends.base.base:BaseDatabaseWrapper"
# Private or undocumented functions that we call or override, with the positional arguments that they must take.
FUNCTIONS = {
    "a2wsgi.wsgi:build_environ": "scope body",
    "allauth.account.internal.flows.login:get_authentication_records": "request user",
    "allauth.account.internal.flows.reauthentication:is_reauthentication_required": "request",
    "allauth.core.internal.httpkit:add_query_params": "url params",
    "allauth.mfa.totp.internal.flows:deactivate_totp": "request authenticator",
    "allauth.mfa.webauthn.internal.auth:begin_authentication": "user",
    "allauth.mfa.webauthn.internal.flows:perform_passwordless_login": "request authenticator login",
    "allauth.mfa.webauthn.internal.flows:remove_authenticator": "request authenticator",
    "allauth.usersessions.internal.flows.sessions:end_other_sessions": "request user",
    "allauth.usersessions.internal.flows.sessions:end_sessions": "request sessions",
    f"{_IDP}:ClientRegistrationView._form_valid.__wrapped__": "self form",
    f"{_IDP}:ClientRegistrationView._get_client_metadata": "self",
    f"{_IDP}:ClientRegistrationView._serialize_client": "self client form secret",
    f"{_OIDC}:OpenIDConnectOAuth2Adapter._decode_id_token": "self app id_token",
    f"{_OIDC}:OpenIDConnectOAuth2Adapter._fetch_user_info": "self access_token",
    "django.core.management:get_commands.cache_clear": None,
    "django.db.backends.sqlite3.base:DatabaseWrapper._set_autocommit": "self autocommit",
    "django.db.backends.sqlite3.base:DatabaseWrapper._start_transaction_under_autocommit": "self",
    "django.db.migrations.executor:MigrationExecutor.migrate": "self targets plan",
    "django.db.migrations.executor:MigrationExecutor.migration_plan": "self targets",
    "django.db.migrations.loader:MigrationLoader.project_state": "self nodes",
    "django.db.migrations.recorder:MigrationRecorder.applied_migrations": "self",
    "googleapiclient.discovery_cache:get_static_doc": "serviceName version",
}
# Private or undocumented methods that we override and attributes that we share, and the library code that must use each.
USED_BY_LIBRARY = [
    ("_form_valid", f"{_IDP}:ClientRegistrationView"),
    ("_get_client_metadata", f"{_IDP}:ClientRegistrationView"),
    ("_serialize_client", f"{_IDP}:ClientRegistrationView"),
    ("_request_info", f"{_IDP}:AuthorizationView"),
    ("_set_autocommit", f"{_DB}.set_autocommit"),
    ("_start_transaction_under_autocommit", f"{_DB}.set_autocommit"),
    ("get_new_connection", f"{_DB}.connect"),
    ("_cache", "django.core.cache.backends.redis:RedisCache.get"),
    ("get_client", "django.core.cache.backends.redis:RedisCacheClient.get"),
    ("_called_from_command_line", "django.core.management.base:BaseCommand.create_parser"),
    ("_request", "rest_framework.request:Request.__init__"),
    ("_actions", "argparse:ArgumentParser.format_help"),
    ("apply_async", "celery.beat:Scheduler.apply_entry"),
    ("middleware", "mcp.server.lowlevel:Server.__init__"),
    ("postproc", "googleapiclient.http:HttpRequest.execute"),
    ("methodId", "googleapiclient.http:HttpRequest.__init__"),
    ("startup", "uvicorn:Server"),
    ("shutdown", "uvicorn:Server"),
]
# These begin with an underscore only to stay clear of field names, and Django and Python document them.
DOCUMENTED = {"_meta", "_state", "_base_manager", "_default_manager", "_asdict", "_fields", "_replace"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_library_still_has_the_function_with_these_arguments(name):
    function = resolve_name(name)
    assert callable(function)
    if arguments := (FUNCTIONS[name] or "").split():
        signature = inspect.signature(function)
        assert list(signature.parameters)[: len(arguments)] == arguments


@pytest.mark.parametrize(("attribute", "user"), USED_BY_LIBRARY)
def test_the_library_still_uses_the_attribute(attribute, user):
    assert re.search(rf'\bself(\.|, "){attribute}\b', inspect.getsource(resolve_name(user)))


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It is about our SQLite backend")
def test_our_write_lock_is_held_for_exactly_as_long_as_a_transaction(transactional_db):
    held_after_commit = []
    with transaction.atomic():
        assert sqlite._write_lock.locked()
        transaction.on_commit(lambda: held_after_commit.append(sqlite._write_lock.locked()))
    with pytest.raises(User.DoesNotExist), transaction.atomic():
        User.objects.get()
    assert held_after_commit == [False] and not sqlite._write_lock.locked()


def test_djangos_redis_cache_goes_through_our_client_and_stores_json(monkeypatch):
    class Redis(dict):
        def set(self, key, value, ex):
            self[key] = value

    monkeypatch.setattr(fleet, "redis", lambda redis=Redis(): redis)  # noqa: B008
    fleet.Cache("", {}).set("key", ["value"])
    assert list(fleet.redis().values()) == ['["value"]']


def test_structlog_gives_its_processors_the_log_record():
    """`logs._route_only` needs it to keep request paths out of the log."""
    record = logging.makeLogRecord({"msg": "text"})
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[lambda logger, method, event: {**event, "same": event["_record"].msg == "text"}],
        processors=[lambda logger, method, event: str(event["same"])],
    )
    assert formatter.format(record) == "True"


@pytest.fixture(scope="module")
def modules():
    """The syntax tree of each of the server's modules, by its name."""
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in paths
        if "migrations" not in path.parts
    }


def is_private(name):
    return bool(re.match(r"_[^_]", name)) and name not in DOCUMENTED


def is_ours(module):
    return module.partition(".")[0] in PACKAGES


def test_every_import_from_a_private_module_is_listed(modules):
    imported = {
        f"{node.module}:{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for tree in modules.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    private = {
        name for name in imported if re.search(r"[.:](_[^_]|internal\b)|^django\.db\.models\.sql", name)
    }
    assert private and not {name for name in private if not is_ours(name)} - FUNCTIONS.keys()


def test_every_private_attribute_that_is_not_our_own_is_listed(modules):
    defined, used = set(), set()
    for node in (node for tree in modules.values() for node in ast.walk(tree)):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                defined.add(name)
            case (
                ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.Name(id=name, ctx=ast.Store())
            ):
                defined.add(name)
            case ast.Attribute(attr=name) if is_private(name):
                used.add(name)
    listed = {attribute for attribute, _ in USED_BY_LIBRARY} | {name.rpartition(".")[2] for name in FUNCTIONS}
    assert used - defined and not used - defined - listed


def test_every_override_of_a_private_method_is_listed(modules):
    overridden = set()
    for module, tree in modules.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and node.bases:
                methods = [
                    one.name for one in node.body if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef)
                ]
                for name in filter(is_private, methods):
                    bases = getattr(import_module(module), node.name).__mro__
                    if any(name in vars(base) for base in bases if not is_ours(base.__module__)):
                        overridden.add(name)
    assert overridden and not overridden - {attribute for attribute, _ in USED_BY_LIBRARY}
