"""Who may set the Google client, which serves every organization."""

PAGE = "/setup/google"


def may_set_it(person):
    """The tests' client comes from the environment, so someone who may set it is told that (409)."""
    answers = person.browser.get(PAGE).status_code, person.browser.submit(PAGE).status_code
    assert answers in {(200, 409), (403, 403)}
    assert (PAGE in person.browser.get("/").text) == (answers[0] == 200)
    return answers[0] == 200


def test_it_follows_the_owner_role_of_the_first_organization(console):
    first = console.member("mia@acme.example", role="owner")
    later = console.member("ben@acme.example", role="admin")
    assert may_set_it(first) and not may_set_it(later)
    first.browser.submit(f"/members/{later.membership.pk}", {"hand_over": ""})
    later.browser.submit(f"/members/{first.membership.pk}", {"role": "viewer"})
    assert may_set_it(later) and not may_set_it(first)


def test_owning_another_organization_is_not_enough(console):
    olga = console.member("olga@other.example", org="other", role="viewer")
    console.member("mia@acme.example", role="owner")
    assert not may_set_it(console.member("oscar@other.example", org="other", role="owner"))
    console.member(olga.email, role="owner")
    assert may_set_it(olga), "An owner of the first organization may, while working in another."
