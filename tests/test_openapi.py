from collections import Counter
from unittest import mock

from drf_spectacular.generators import SchemaGenerator

from ravi_console.core.api import Schema


def test_the_schema_is_built_once(client):
    first = client.get("/api/schema", SERVER_NAME="localhost").json()
    assert "/api/tools/gmail.message.send" in first["paths"]
    with mock.patch.object(SchemaGenerator, "parse", side_effect=AssertionError):
        assert client.get("/api/schema", SERVER_NAME="localhost").json() == first


def _subclasses(model):
    return {each for child in model.__subclasses__() for each in (child, *_subclasses(child))}


def test_each_route_is_published_with_its_own_fields(client):
    """The document keeps one component for each class name, so two schemas of one name would be mixed up."""
    document = client.get("/api/schema", SERVER_NAME="localhost").json()
    published = document["components"]["schemas"]
    names = Counter(
        model.__name__ for model in _subclasses(Schema) if not model.__module__.startswith("tests.")
    )
    assert [name for name in published if names[name] > 1] == []
    assert published["Reply"]["properties"].keys() == {"id", "body", "bodyHtml"}
    assert "description" not in document["paths"]["/cli/connect/list"]["get"]
