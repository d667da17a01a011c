"""What a preset brings into a turn. The programs here are scripts that print their arguments."""

import subprocess

import pytest

from ravi_cli.errors import CliError
from ravi_cli.runtime import presets
from tests.presets.models import Anthropic, OpenAI

PROGRAM = """#!/bin/sh
if [ "$1" = debug ]; then echo '{"models": []}'; else printf '%s\\n' "$@"; fi
"""
KEY = "made-up-key"


@pytest.fixture(params=[Anthropic, OpenAI], ids=lambda api: api.preset)
def api(request, monkeypatch, tmp_path):
    (tmp_path / "my programs").mkdir()
    for name in ("claude", "codex"):
        (tmp_path / "my programs" / name).write_text(PROGRAM)
        (tmp_path / "my programs" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "my programs"))
    monkeypatch.setenv(request.param.key_variable, KEY)
    return request.param


def launch(api, model=""):
    return presets.launch(api.preset, model=model, tools=True)


def refusal(api, model=""):
    with pytest.raises(CliError) as caught:
        launch(api, model)
    return caught.value


def test_only_the_models_key_comes_along(api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "a-second-secret")
    made = launch(api)
    assert list(made.secrets) == [KEY]
    assert KEY in made.env.values()
    assert KEY not in f"{made.command}{made.files}"
    assert "a-second-secret" not in repr(made)


def test_a_missing_key_is_named(api, monkeypatch):
    monkeypatch.setenv(api.key_variable, " ")
    error = refusal(api)
    assert error.code == "AGENT_CREDENTIALS_MISSING"
    assert api.key_variable in error.message and ".env" in error.hint


def test_a_missing_program_says_how_to_install_it(api, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "npm install -g" in refusal(api).hint


def test_the_only_host_is_the_models(api):
    assert list(launch(api).hosts) == [f"api.{api.__name__.lower()}.com:443"]


@pytest.mark.parametrize(
    ("url", "host"),
    [("https://Models.example/v1", "models.example:443"), ("http://127.0.0.1:4000", "127.0.0.1:4000")],
)
def test_the_host_follows_the_base_url(api, monkeypatch, url, host):
    monkeypatch.setenv(api.url_variable, url)
    assert list(launch(api).hosts) == [host]


@pytest.mark.parametrize(
    "url", ["models.example", "https://*.example", "https://a.example:x", "https://me:hunter2@a.example"]
)
def test_a_bad_base_url_is_refused_and_not_repeated(api, monkeypatch, url):
    monkeypatch.setenv(api.url_variable, url)
    error = refusal(api)
    assert error.code == "CONFIG_INVALID" and url not in str(error.as_json())


@pytest.mark.parametrize("model", ["a b'; touch ran; '", '$(touch ran) `touch ran` "{codex}', "--help"])
def test_a_models_name_stays_one_argument(api, tmp_path, model):
    made = launch(api, model)
    for name, content in made.files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    env = {"PATH": "/usr/bin:/bin", "RAVI_TURN_DIR": str(tmp_path)}
    printed = subprocess.check_output(made.command, shell=True, cwd=tmp_path, env=env, text=True)
    assert f"--model={model}" in printed.splitlines()
    assert not (tmp_path / "ran").exists()


def test_an_unprintable_models_name_is_refused(api):
    assert refusal(api, "a\0b").code == "USAGE_ERROR"


def test_an_unknown_preset_is_refused():
    with pytest.raises(CliError, match="no preset named"):
        presets.launch("other", model="", tools=True)
