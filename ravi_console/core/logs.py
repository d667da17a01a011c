"""Structured logs that hold no mail and no secret.

An exception's text can quote a mail, a search or a token, and a request's path can be a one-time
link. So a log line has the exception's type and stack and the route's pattern, and never those.
"""

import sys
import traceback
from typing import Any

import structlog
from structlog.typing import EventDict, WrappedLogger


def _stack_only(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """Replace an exception in a log event with its type and stack, leaving out its text."""
    failure = event.pop("exc_info", None)
    error = sys.exception() if failure is True else failure[1] if isinstance(failure, tuple) else failure
    if error:
        event["error"] = type(error).__qualname__
        event["stack"] = [
            f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(error.__traceback__)
        ]
    return event


def _route_only(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """Replace Django's message about a request, which has the path, with the route's pattern."""
    if request := getattr(event.get("_record"), "request", None):
        match = getattr(request, "resolver_match", None)
        event["event"] = "request_failed"
        event["route"] = match.route if match else None
    return event


def configuration(*, level: str) -> dict[str, Any]:
    """Return Django's LOGGING setting, and make structlog log through it."""
    common: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _stack_only,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *common, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    # These libraries log URLs, and with them search terms, at their lower levels.
    quiet = ("urllib3", "googleapiclient", "oauthlib", "mcp", "django.request", "django.security.csrf")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "json": {
                "()": formatter,
                "foreign_pre_chain": [*common, _route_only],
                "processors": [formatter.remove_processors_meta, structlog.processors.JSONRenderer()],
            }
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": level},
        "loggers": {"django": {"handlers": [], "level": "INFO"}}
        | {name: {"level": "WARNING"} for name in ("celery", "kombu", "psycopg", "uvicorn")}
        | {name: {"level": "ERROR"} for name in quiet},
    }
