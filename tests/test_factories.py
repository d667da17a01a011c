"""Every factory makes valid rows, so that no test rests on data that the product could not store."""

import pytest
from factory import Trait
from factory.django import DjangoModelFactory

from organizations.members import has_verified_address
from tests import factories

FACTORIES = [each for each in DjangoModelFactory.__subclasses__() if each.__module__ == factories.__name__]


@pytest.mark.parametrize("factory", FACTORIES, ids=lambda factory: factory.__name__)
def test_a_factory_saves_distinct_valid_rows(db, factory):
    rows = [*factory.create_batch(2), *(factory(**{trait: True}) for trait in traits_of(factory))]
    assert factory._meta.model.objects.count() == len(rows)
    for row in rows:
        # The models are not used by forms, so they do not mark these as `blank`.
        optional = [
            field.name
            for field in row._meta.fields
            if (field.null or field.has_default()) and getattr(row, field.attname) in field.empty_values
        ]
        row.full_clean(exclude=optional)


def traits_of(factory):
    return [name for name, value in factory._meta.parameters.items() if isinstance(value, Trait)]


def test_a_user_has_a_verified_address_and_the_usual_password(db):
    user = factories.UserFactory()
    assert has_verified_address(user) and user.check_password(factories.PASSWORD)


def test_a_request_holds_its_sealed_texts(db):
    request = factories.AgentRequestFactory(answered=True, message="Ready?")
    request.refresh_from_db()
    assert request.texts() == {"message": "Ready?", "reply": "Yes, on Monday."}
