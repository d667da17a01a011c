"""The Celery app, and how a web request waits for a task."""

from typing import Any

from celery import Celery, Task

app = Celery("ravi_console")


def call(task: "Task[..., Any]", **arguments: Any) -> Any:
    """Run a task and return its result. Arguments and result are JSON values."""
    return task(**arguments)


def start(task: "Task[..., Any]", **arguments: Any) -> None:
    """Run a task whose result nobody waits for."""
    task(**arguments)
