from tests.cli.stub import HANG_UP

API = "/api/cli/library"
OPS = {"id": "i_2", "name": "ops"}


def request(status, reply=None):
    return 200, {"request": {"id": "r_1", "status": status, "reply": reply}}


def test_waiting_for_an_answer_rides_out_a_restart_of_the_console(ravi, console):
    entry = {
        "installation": OPS,
        "agent": {"id": "billing"},
        "self": False,
        "acceptsRequests": True,
        "online": True,
    }
    console.on(f"{API}/directory", (200, {"agents": [entry]}))
    console.on(f"{API}/requests", request("pending"))
    console.on(
        f"{API}/requests/r_1", HANG_UP, (502, b"down"), request("delivered"), request("answered", "Yes")
    )
    done = ravi("agents", "ask", "ops/billing", "Paid?", "--execute", "--wait", "--json")
    assert (done.json["request"]["reply"], len(console.calls("/requests"))) == ("Yes", 1)
