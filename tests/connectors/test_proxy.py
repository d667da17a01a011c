"""Google reached through an HTTPS proxy, as on many company networks."""

import select
import socket
import socketserver
import ssl
import subprocess
import threading
from urllib.parse import urlsplit

import pytest

from demo.google import Fault


@pytest.fixture
def through_a_proxy(mia, google, settings, monkeypatch, tmp_path):
    """A loopback proxy that ends the tunnel's TLS itself, and passes the bytes to the practice Google."""
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    making += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(9999)
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            onward = socket.create_connection(("127.0.0.1", urlsplit(google.url).port))
            with tls.wrap_socket(self.request, server_side=True) as client, onward:
                while (ready := select.select([client, onward], [], [], 5)[0]) and (
                    data := ready[0].recv(99999)
                ):
                    (onward if ready[0] is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        address = f"127.0.0.1:{proxy.server_address[1]}"
        for name, value in {
            "https_proxy": f"http://{address}",
            "no_proxy": "",
            "SSL_CERT_FILE": str(certificate),
        }.items():
            monkeypatch.setenv(name, value)
        settings.GOOGLE_URL = f"https://{address}"
        yield
        proxy.shutdown()


def test_a_reply_lost_in_the_tunnel_is_unknown_and_sends_once(mia, google, through_a_proxy):
    agent = mia.agent()
    approval = mia.approve(agent.send())
    google.fail("messages.send", Fault(drop="after"))
    assert agent.send(approval=approval).code == "CONNECTOR_SEND_UNKNOWN"
    assert agent.send(approval=approval).code == "CONNECTOR_APPROVAL_INVALID"
    assert len(mia.mailbox.sent) == 1 and agent.search().ok
