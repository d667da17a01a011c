"""The set-up pages and their forms: creating the first owner, and uploading the Google client."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from connectors.google import client, scopes
from organizations import audit
from organizations.access import google_client_manager
from organizations.models import Event
from ravi_console import first_owner
from ravi_console.core.errors import AccessDenied, Conflict, PayloadInvalid


class OwnerForm(forms.Form):
    name = forms.CharField(
        label="Your name", max_length=120, widget=forms.TextInput({"autocomplete": "name", "autofocus": True})
    )
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "username"}))
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        help_text="At least 10 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    organization = forms.CharField(
        label="Organization name",
        max_length=120,
        help_text="Your company or team, or just your own name.",
        widget=forms.TextInput({"autocomplete": "organization"}),
    )


class _ForgetfulTextarea(forms.Textarea):
    """A textarea that is always drawn empty, so that a page with errors does not send a pasted secret back."""

    def format_value(self, value: Any) -> None:
        return None


class GoogleClientForm(forms.Form):
    file = forms.FileField(
        label="Google's JSON file",
        required=False,
        widget=forms.FileInput({"accept": ".json,application/json"}),
    )
    pasted = forms.CharField(
        label="Or paste its contents",
        required=False,
        widget=_ForgetfulTextarea({"rows": 4, "spellcheck": "false", "autocomplete": "off"}),
    )

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return {}
        file, pasted = self.cleaned_data["file"], self.cleaned_data["pasted"]
        if file and pasted:
            raise forms.ValidationError("Choose the file or paste its contents, not both.")
        if not file and not pasted:
            raise forms.ValidationError("Choose the file that Google gave you, or paste its contents.")
        try:
            return {"client": client.parse(file.read(client.MAX_FILE_BYTES + 1) if file else pasted.encode())}
        except PayloadInvalid as error:
            raise forms.ValidationError(error.message) from None


@login_not_required
@require_http_methods(["GET", "POST"])
def owner(request: HttpRequest, token: str) -> HttpResponse:
    """Create the first owner and organization from the one-time link, and sign the owner in."""
    first_owner.check_link(token)
    form = OwnerForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        user = first_owner.create(token, **form.cleaned_data).user
        signed_in: HttpResponse = perform_login(request, user, redirect_url=reverse("setup_google"))
        return signed_in
    return render(request, "setup/owner.html", {"form": form}, status=400 if form.is_bound else 200)


@require_http_methods(["GET", "POST"])
def google(request: HttpRequest) -> HttpResponse:
    """Show and change the OAuth client through which this install connects Google accounts."""
    if not (membership := google_client_manager(request)):
        raise AccessDenied(
            "The Google client serves every organization on this Console, so only the owners of its first "
            "organization can change it."
        )
    from_environment = settings.FLEET or client.from_environment() is not None
    form = GoogleClientForm()
    if request.method == "POST":
        if from_environment:
            raise Conflict("The server's environment sets the Google client, so it cannot be changed here.")
        form = GoogleClientForm(request.POST, request.FILES)
    if form.is_valid():
        chosen = form.cleaned_data["client"]
        with transaction.atomic():
            audit.record(Event.GOOGLE_CLIENT_SET, membership, subject=chosen.id)
            client.save(chosen)
        messages.success(request, "The Google client is saved. You can connect an account now.")
        return redirect("connectors")
    current = client.current()
    context = {
        "form": form,
        "client_id": current and current.id,
        "from_environment": from_environment,
        "redirect_uri": client.redirect_uri(),
        "address_problem": client.address_problem(settings.CONSOLE_URL),
        "scopes": scopes.FULL,
    }
    return render(request, "setup/google.html", context, status=400 if form.is_bound else 200)
