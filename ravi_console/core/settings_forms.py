"""Saving a settings form without undoing what was changed since the form was opened.

The form carries the values that it showed in one hidden field. Saving compares three versions of each
setting, under a lock: what the form showed, what the person posted, and what is stored now.

- A setting that the person left alone keeps its stored value, whatever the form showed.
- A setting that the person changed is saved, unless it was also changed to something else since. Then nothing
  is saved, and the page comes back with the difference and the person's choices, ready to be saved again.
- A form that was saved once and then posts a setting's first value again is refused in the same way. That may be
  a person who went back to undo their change, or a duplicate of the tab that never saw it.
- A post without the hidden field, such as a script's, counts as made against the stored values.

In the view:

    form = SettingsForm(request, stored=lambda: read_settings(team), titles={"name": "Name", "open": "Open"})
    if request.method == "POST":
        posted = {"name": request.POST.get("name", ""), "open": "open" in request.POST}
        if form.save(posted, lock=f"team:{team.pk}", write=lambda changes: write_settings(team, changes)):
            return redirect("team")
    return render(request, "team.html", {"form": form}, status=form.status)

In the template, fill every control from `form.values`:

    <form method="post">{% csrf_token %}{% include "settings_form.html" %}
      <input name="name" value="{{ form.values.name }}">

Values are JSON (strings, booleans, numbers, None, lists). Give stored and posted values in the same shape:
parse a text area into a list, and turn a checkbox into a boolean. Leave out of `posted` what was not sent.
"""

import json
import secrets
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.utils.functional import cached_property

from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, PayloadInvalid

Values = dict[str, Any]

FIELD = "shown"
# The browser session remembers what its latest forms saved, to recognize a form that is sent a second time.
_SESSION_KEY = "saved_forms"
_FORMS_REMEMBERED = 20
_CHANGES_NAMED = 5


@dataclass(frozen=True)
class Difference:
    """A setting that someone changed after the form was opened, in words for the page."""

    title: str
    now: str
    yours: str


def in_words(name: str, value: Any) -> str:
    """The default wording of a setting's value."""
    if isinstance(value, bool):
        return "On" if value else "Off"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "None"
    return "Not set" if value in (None, "") else str(value)


def _as_json(values: Mapping[str, Any]) -> Values:
    """The values as they come back from the hidden field, where a tuple has become a list."""
    return dict(json.loads(json.dumps(dict(values))))


def _read_hidden_field(request: HttpRequest) -> tuple[str, Values] | None:
    """Return the posted form's id and the values that it showed, or None if it has no hidden field."""
    if FIELD not in request.POST:
        return None
    try:
        match json.loads(request.POST.get(FIELD, "")):
            case {"id": str(form_id), "values": dict(values)} if len(form_id) <= 32:
                return form_id, values
    except (ValueError, RecursionError):
        pass
    raise PayloadInvalid("The form's record of what it showed is damaged. Reload the page and try again.")


def _saved_earlier(request: HttpRequest, form_id: str) -> Values:
    """Return the changes that this same form has saved already, which the browser session remembers."""
    return dict(dict(request.session.get(_SESSION_KEY, [])).get(form_id, {}))


def was_left_alone(request: HttpRequest, name: str, posted: Any) -> bool:
    """Whether saving the posted form is certain not to write this setting. For checks made before the view."""
    try:
        hidden = _read_hidden_field(request)
    except PayloadInvalid:
        return False
    if not hidden:
        return False
    form_id, shown = hidden
    return name not in shown or (shown[name] == posted and name not in _saved_earlier(request, form_id))


class SettingsForm:
    """One settings form, for one request. The module's docstring shows how to use it.

    `stored` reads the settings from the database. It is called again under the lock, so it must not return
    values that were loaded earlier, nor call Google.
    `titles` and `words` name a setting and a value when a difference is shown.
    `disabled` names the controls that the page disables. Browsers do not send those, which for a checkbox
    would otherwise read as turning it off.
    `together` lists groups of settings that only make sense as a whole, such as a mode and its list. Changing
    one of a group is refused if any of the group was changed since.
    """

    def __init__(
        self,
        request: HttpRequest,
        *,
        stored: Callable[[], Mapping[str, Any]],
        titles: Mapping[str, str],
        words: Callable[[str, Any], str] = in_words,
        disabled: Collection[str] = (),
        together: Collection[Collection[str]] = (),
    ) -> None:
        self._request, self._read_stored = request, stored
        self._titles, self._words, self._disabled, self._together = titles, words, disabled, together
        self._form_id = ""
        self._changed_by_others: list[str] = []
        self.changes: Values = {}
        self.differences: list[Difference] = []
        self.problem = ""
        self.status = 200

    @cached_property
    def stored(self) -> Values:
        return _as_json(self._read_stored())

    @property
    def values(self) -> Values:
        """What to show or to save: the stored settings with the person's changes on top."""
        return self.stored | self.changes

    @property
    def hidden_value(self) -> str:
        """The hidden field's value. It has today's stored values, so a page that came back unsaved can be saved."""
        shown = {name: value for name, value in self.stored.items() if name not in self._disabled}
        return json.dumps({"id": secrets.token_urlsafe(9), "values": shown}, separators=(",", ":"))

    def merge(self, posted: Mapping[str, Any]) -> bool:
        """Work out `changes` without saving, as for a preview. Returns False if there are `differences`."""
        stored = self.stored = _as_json(self._read_stored())
        enabled = {name: value for name, value in stored.items() if name not in self._disabled}
        self._form_id, first_shown = _read_hidden_field(self._request) or ("", enabled)
        saved_earlier = _saved_earlier(self._request, self._form_id)
        shown = first_shown | saved_earlier
        # A setting that the form did not show, such as a label made since, cannot have been chosen in it.
        sent = {name: value for name, value in _as_json(posted).items() if name in shown and name in stored}
        wanted = {
            name: value
            for name, value in sent.items()
            if value != stored[name] and (value != shown[name] or name in saved_earlier)
        }
        reverted = [name for name, value in wanted.items() if value == first_shown.get(name)]
        self.changes = {
            name: value for name, value in wanted.items() if name in enabled and name not in reverted
        }
        self._changed_by_others = [
            name
            for name, value in stored.items()
            if name in shown and value != shown[name] and value != sent.get(name, shown[name])
        ]
        touched = set(wanted).union(
            *(group for group in self._together if not wanted.keys().isdisjoint(group))
        )
        contested = [name for name in self._changed_by_others if name in touched]
        contested += [name for name in wanted if name not in self.changes and name not in contested]
        self.differences = [
            Difference(
                self._title(name),
                now=self._words(name, stored[name]),
                yours=self._words(name, sent.get(name, shown[name])),
            )
            for name in contested
        ]
        if self.differences:
            self.status = Conflict.status
        return not self.differences

    def save(self, posted: Mapping[str, Any], *, lock: str, write: Callable[[Values], object]) -> bool:
        """Call `write` with the person's changes, which may be none. Returns False if nothing may be saved.

        `lock` is the name that every other writer of these settings holds. If `write` raises PayloadInvalid
        or Conflict, its work is rolled back and the page shows the message with the person's choices kept.
        """
        with one_at_a_time(lock):
            if not self.merge(posted):
                return False
            try:
                with transaction.atomic():
                    write(self.changes)
            except (PayloadInvalid, Conflict) as error:
                self.refuse(error.message, status=error.status)
                return False
        self._remember_save()
        self._mention_changes_by_others()
        return True

    def refusal(self) -> Conflict:
        """Return why `save` failed, as an error to raise. It is for a form of one choice, with no typing to keep."""
        changed = " ".join(f"{one.title} is now “{one.now}”." for one in self.differences)
        return Conflict(
            self.problem
            or f"Not saved, because it was changed after you opened the page. {changed} Reload the page to "
            "change it again."
        )

    def refuse(self, problem: str, *, status: int = 400) -> None:
        """Show why the form was not saved. Call `merge` first, so that the page keeps the person's choices."""
        self.problem, self.status = problem, status

    def _title(self, name: str) -> str:
        return self._titles.get(name, name)

    def _remember_save(self) -> None:
        if self._form_id and self.changes:
            forms = dict(self._request.session.get(_SESSION_KEY, []))
            forms[self._form_id] = forms.pop(self._form_id, {}) | self.changes
            self._request.session[_SESSION_KEY] = [list(pair) for pair in forms.items()][-_FORMS_REMEMBERED:]

    def _mention_changes_by_others(self) -> None:
        """Tell the person which other changes were kept, or they would believe that all they saw in the form holds."""
        kept = [
            f"{self._title(name)}: {self._words(name, self.stored[name])}" for name in self._changed_by_others
        ]
        if len(kept) > _CHANGES_NAMED:
            kept[_CHANGES_NAMED:] = [f"and {len(kept) - _CHANGES_NAMED} more"]
        if kept:
            messages.warning(
                self._request, f"Changes made after you opened that page were kept. {'; '.join(kept)}."
            )
