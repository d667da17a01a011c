"""Request ids and metrics, across processes."""

from prometheus_client.parser import text_string_to_metric_families

from tests.fleet.marks import ON_THE_SHARED_FLEET
from tests.fleet.processes import eventually
from tests.people import Http

pytestmark = ON_THE_SHARED_FLEET


def total(metrics, name, **labels):
    samples = (sample for family in text_string_to_metric_families(metrics) for sample in family.samples)
    return sum(
        sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()
    )


def test_a_request_id_leads_from_the_reply_to_one_web_log_and_one_worker_log(fleet, box):
    request_id = box.post("gmail.label.list", web=1).headers["X-Request-Id"]

    def logged_by(processes):
        return [event for process in processes for event in process.events_of(request_id)]

    assert eventually(lambda: logged_by(fleet.workers), "the worker's line") == ["task"]
    assert eventually(lambda: logged_by(fleet.webs[1:]), "the web process's line") == ["request"]
    assert logged_by(fleet.webs[:1]) == []


def test_metrics_need_their_token(fleet):
    with Http(fleet.url) as http:
        assert http.get("/metrics").status_code == 401
        assert http.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_metrics_count_calls_and_approvals_and_name_nobody(fleet, box):
    before = fleet.metrics()
    assert box.labels().ok and box.send(web=1).code == "CONNECTOR_APPROVAL_REQUIRED"
    after = fleet.metrics()

    def growth(name, **labels):
        return total(after, name, **labels) - total(before, name, **labels)

    assert growth("ravi_task_seconds_count", outcome="ok") == 1
    assert growth("ravi_approvals_pending") == 1
    assert total(after, "ravi_processes", role="worker") >= 2
    assert total(after, "ravi_request_seconds_count", status="200") > 0
    assert "acme.example" not in after and box.connection_id not in after
