"""The conventions in `ravi_console/core/` that other code relies on without seeing them."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.handlers.wsgi import WSGIHandler
from django.db import IntegrityError

from organizations.models import Organization
from ravi_console.core import threads
from ravi_console.core.db import GroupCommit, rows_with
from ravi_console.core.errors import ConsoleError, NotFound
from tests.factories import OrganizationFactory


def stamp(get_response):
    def middleware(request):
        response = get_response(request)
        response["X-Stamp"] = "yes"
        return response

    return middleware


STAMP, WITH_A_HOOK = f"{__name__}.stamp", "django.contrib.admindocs.middleware.XViewMiddleware"


def test_middleware_that_the_api_would_skip_stops_the_server_from_starting(settings):
    usual = settings.MIDDLEWARE
    for added, middleware in [(STAMP, [*usual, STAMP]), (WITH_A_HOOK, [WITH_A_HOOK, *usual])]:
        settings.MIDDLEWARE = middleware
        with pytest.raises(ImproperlyConfigured, match=f"API requests would skip {added}"):
            WSGIHandler()


def test_middleware_that_is_declared_for_browsers_runs_for_pages_only(settings, client, db):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, STAMP]
    settings.BROWSER_MIDDLEWARE = [*settings.BROWSER_MIDDLEWARE, STAMP]
    assert "X-Stamp" in client.get("/healthz") and "X-Stamp" not in client.get("/api/cli/me")


def test_middleware_before_the_shortcut_runs_for_the_api_too(settings, client, db):
    settings.MIDDLEWARE = [STAMP, *settings.MIDDLEWARE]
    assert "X-Stamp" in client.get("/healthz") and "X-Stamp" in client.get("/api/cli/me")


def test_two_errors_of_one_name_each_come_back_from_a_worker_as_themselves():
    namesakes = [type("Gone", (NotFound,), {"__module__": module}) for module in ("mail", "calendar")]
    for kind in namesakes:
        error = ConsoleError.unpack(kind("It is gone.", id="x").pack())
        assert (type(error), error.message, error.details) == (kind, "It is gone.", {"id": "x"})


def test_rows_with_treats_values_as_text(db):
    OrganizationFactory(slug="a", name="O'Neil %s"), OrganizationFactory(slug="b", name="O'Neil %s")
    assert [one.slug for one in rows_with(Organization, slug="a", name="O'Neil %s")] == ["a"]
    assert len(rows_with(Organization, name="O'Neil %s")) == 2
    assert rows_with(Organization, slug="a' OR '1'='1") == []


class Groups:
    """A `GroupCommit` of organizations' slugs, whose first group is slow so that later callers pile up."""

    def __init__(self):
        self.sizes, self.first_began, self.commits = [], threading.Event(), GroupCommit(self.write)

    def write(self, slugs):
        self.sizes.append(len(slugs))
        if not self.first_began.is_set():
            self.first_began.set()
            time.sleep(0.3)
        for slug in slugs:
            OrganizationFactory.build(slug=slug).save()

    def outcomes(self, *slugs):
        """For each caller, whether its row was committed when the call returned, or else its error's class."""

        def commit(numbered):
            number, slug = numbered
            assert not number or self.first_began.wait(10)
            try:
                self.commits.commit(slug)
            except IntegrityError:
                return IntegrityError
            return Organization.objects.filter(slug=slug).exists()

        return threads.side_by_side(commit, list(enumerate(slugs)))


def test_callers_who_arrive_during_a_commit_share_the_next_one_and_return_after_it(transactional_db):
    groups = Groups()
    assert groups.outcomes("a", "b", "c", "d") == [True] * 4
    assert groups.sizes == [1, 3]


def test_a_group_that_fails_fails_for_all_its_callers_and_for_no_others(transactional_db):
    groups = Groups()
    assert groups.outcomes("a", "b", "a") == [True, IntegrityError, IntegrityError]
    assert groups.outcomes("c") == [True]
    assert sorted(Organization.objects.values_list("slug", flat=True)) == ["a", "c"]


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="Only Linux lets a thread choose its cores")
def test_once_a_core_is_picked_api_calls_keep_to_it_and_pages_do_not(monkeypatch):
    monkeypatch.setattr(threads, "_api_core", [])
    every_core = os.sched_getaffinity(0)

    def cores(for_api):
        threads.choose_cores(for_api=for_api)
        return os.sched_getaffinity(0)

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(cores, True).result() == every_core
        threads.pick_api_core()
        for_a_call, for_a_page = thread.map(cores, [True, False])
    assert len(for_a_call) == 1 and for_a_page == every_core
