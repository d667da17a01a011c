"""Saving a form that was open in another tab never undoes a change made since."""

import pytest

from organizations.models import Organization
from tests.chats import SharedAccount
from tests.people import at_once, text_of
from tests.sign_in.steps import add_app
from tests.tabs import Tab


@pytest.fixture
def ada(console):
    ada = console.member("ada@acme.example", role="owner")
    add_app(ada.browser)
    return ada


def organization_tab(person, page="/organization"):
    return Tab(person.browser, page, having="require_second_factor")


def stored():
    return Organization.objects.values_list("name", "require_second_factor").get(slug="acme")


def test_renaming_from_an_old_tab_keeps_a_requirement_set_since(ada):
    old = organization_tab(ada)
    organization_tab(ada).save(require_second_factor="on")
    saved = old.save(name="Acme Ltd")
    assert stored() == ("Acme Ltd", True)
    assert "were kept. Require a second factor: On." in text_of(saved)
    organization_tab(ada).save(require_second_factor=None)
    assert stored() == ("Acme Ltd", False)


def test_a_setting_changed_in_both_tabs_is_refused_with_the_difference_and_the_typing_kept(ada):
    old = organization_tab(ada)
    organization_tab(ada).save(name="Acme <One>")
    refused = old.save(name="Acme Two", require_second_factor="on")
    assert refused.status_code == 409 and stored() == ("Acme <One>", False)
    assert "Name is now “ Acme <One> ”. Your page had “ Acme Two ”." in text_of(refused)
    assert organization_tab(ada, refused).save().ok
    assert stored() == ("Acme Two", True)


def test_a_form_sent_again_does_not_undo_what_came_after_it(ada):
    organization_tab(ada).save(require_second_factor="on")
    tab = organization_tab(ada)
    assert tab.save(require_second_factor=None).ok and tab.save(require_second_factor=None).ok
    organization_tab(ada).save(require_second_factor="on")
    assert tab.save(require_second_factor=None).status_code == 409
    assert stored() == ("Acme", True)


def test_a_saved_form_can_be_changed_again_from_the_same_page(ada):
    tab = organization_tab(ada)
    tab.save(name="Acme Ltd")
    assert tab.save(name="Acme Inc").ok and stored() == ("Acme Inc", False)


def test_a_duplicate_of_a_tab_does_not_undo_what_that_tab_saved(ada):
    tab = organization_tab(ada)
    tab.save(require_second_factor="on")
    refused = tab.save(name="Acme Ltd")
    assert refused.status_code == 409 and stored() == ("Acme", True)
    assert Tab(ada.browser, refused, having="name").save().ok and stored() == ("Acme Ltd", True)


def test_of_two_tabs_saved_at_once_one_is_refused(ada):
    tabs = [(organization_tab(ada), name) for name in ("One", "Two")]

    def save():
        tab, name = tabs.pop()
        return tab.save(name=name).status_code, name

    (first, winner), (second, _) = sorted(at_once(2, save))
    assert (first, second) == (200, 409) and stored() == (winner, False)


def test_a_refused_value_keeps_the_rest_of_the_form_and_saves_none_of_it(ada):
    refused = organization_tab(ada).save(name=" ", require_second_factor="on")
    assert refused.status_code == 400 and "needs a name" in refused.text and stored() == ("Acme", False)
    organization_tab(ada, refused).save(name="Acme Ltd")
    assert stored() == ("Acme Ltd", True)


def test_a_refused_form_stays_with_its_organization(ada, console):
    other = console.member(ada.email, org="other", role="owner").membership
    old = organization_tab(ada)
    ada.browser.submit("/organizations/switch", {"organization": other.organization_id})
    assert organization_tab(ada).values["name"] == "Other"
    organization_tab(ada, old.save(name="")).save(name="Acme Ltd")
    assert sorted(Organization.objects.values_list("name", flat=True)) == ["Acme Ltd", "Other"]


@pytest.mark.parametrize("damaged", ["", "{", "[]", '{"id": 1, "values": {}}', "[" * 5000], ids=range(5))
def test_a_damaged_hidden_field_saves_nothing(ada, damaged):
    refused = organization_tab(ada).save(name="Acme Ltd", shown=damaged)
    assert refused.status_code == 400 and "Reload the page" in refused.text and stored() == ("Acme", False)


def test_an_old_role_form_does_not_restore_a_role(ada, console):
    ben = console.member("ben@acme.example", role="admin").membership
    page = f"/members/{ben.pk}"
    old = Tab(ada.browser, page, having="role")
    Tab(ada.browser, page, having="role").save(role="viewer")
    assert "ben@acme.example is now viewer" in text_of(old.save())
    refused = old.save(role="developer")
    assert refused.status_code == 409 and "Role is now “ Viewer ”" in text_of(refused)
    assert Tab(ada.browser, page, having="role").values["role"] == "viewer"
    assert "is now developer" in text_of(Tab(ada.browser, refused, having="role").save())


@pytest.fixture
def project(ada):
    return ada.browser.submit("/projects", {"name": "Site"}).url


def test_an_old_project_form_keeps_a_description_written_since(ada, project):
    old = Tab(ada.browser, project, having="description")
    Tab(ada.browser, project, having="description").save(description="Our pages")
    values = Tab(ada.browser, old.save(name="Website"), having="description").values
    assert (values["name"], values["description"]) == ("Website", "Our pages")


def test_an_old_project_page_neither_brings_someone_back_nor_demotes_them(ada, console, project):
    abe = console.member("abe@acme.example")
    adding = Tab(ada.browser, project, having="add")
    adding.save(addresses=abe.email, role="member")
    ada.browser.submit(adding.url, {"addresses": abe.email, "role": "admin"})
    adding.save(addresses=abe.email, role="member")
    assert ada.browser.read(project).count("Project admin") == 2

    old = Tab(ada.browser, project, having="addresses")
    assert Tab(ada.browser, project, having="addresses").save(role="none").ok
    refused = old.save(role="member")
    assert refused.status_code == 409 and "abe@acme.example is now “not in the project”" in text_of(refused)
    assert abe.browser.get(project).status_code == 404


def test_an_old_retention_form_does_not_restore_a_period(ada):
    old = Tab(ada.browser, "/audit", having="days")
    asked = Tab(ada.browser, "/audit", having="days").save(days="90")
    old_question = Tab(ada.browser, old.save(days="30"), having="days")
    Tab(ada.browser, asked, having="days").save(confirmed="yes")
    assert "The log is kept for 90 days" in text_of(old.save())
    assert old.save(days="366").status_code == old_question.save(confirmed="yes").status_code == 409
    assert Organization.objects.get().retention_days == 90


def test_an_old_tab_does_not_give_a_shared_account_back_to_its_former_manager(ada, console):
    former, present = console.member("max@acme.example"), console.member("zoe@acme.example")
    SharedAccount(ada, former)
    old = Tab(ada.browser, "/shared", having="manager")
    Tab(ada.browser, "/shared", having="manager").save(action="manager", manager=present.membership.pk)
    assert "Managed by zoe@acme.example" in text_of(old.save(action="manager"))
    refused = old.save(action="manager", manager=ada.membership.pk)
    assert refused.status_code == 409 and "The manager is now “zoe@acme.example”" in text_of(refused)
