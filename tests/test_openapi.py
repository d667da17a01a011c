from unittest import mock

from drf_spectacular.generators import SchemaGenerator


def test_the_schema_is_built_once(client):
    first = client.get("/api/schema", SERVER_NAME="localhost").json()
    assert "/api/tools/gmail.message.send" in first["paths"]
    with mock.patch.object(SchemaGenerator, "parse", side_effect=AssertionError):
        assert client.get("/api/schema", SERVER_NAME="localhost").json() == first
