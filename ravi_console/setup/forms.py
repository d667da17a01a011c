from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from connectors.google import client
from ravi_console.core.errors import PayloadInvalid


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
    """What was pasted holds a secret, so a page with errors does not send it back."""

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
