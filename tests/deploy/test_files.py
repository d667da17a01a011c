"""What the Compose file, the units and the image give each process."""

import tomllib
from pathlib import Path

import pytest
import yaml

from ravi_console import environment, server
from ravi_console.core.crypto import b64decode
from tests.deploy.files import DEPLOY, ROOT, assignments, make_secrets

SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
UNITS = {"web": "web@", "worker": "worker@", "beat": "beat"}
WORKERS_ONLY = {"RAVI_TOKEN_KEY", "GOOGLE_CLIENT_SECRET"}
READ_BY_OTHERS = {"FORWARDED_ALLOW_IPS", "PYTHONUNBUFFERED"}


def unit(name, key):
    folder = DEPLOY / "systemd"
    files = [folder / f"ravi-console-{name}.service", folder / "ravi-console-.service.d/hardening.conf"]
    return [value for path in files for found, value in assignments(path) if found == key]


def names_in(secrets, files):
    return {name for file in files for name, _ in assignments(secrets / Path(file).name)}


def from_compose(secrets, role):
    return names_in(secrets, SERVICES[role]["env_file"]) | set(SERVICES[role].get("environment", ()))


def from_systemd(secrets, role):
    inline = {line.partition("=")[0] for line in unit(UNITS[role], "Environment")}
    return names_in(secrets, unit(UNITS[role], "EnvironmentFile")) | inline


@pytest.mark.parametrize("given", [from_compose, from_systemd])
@pytest.mark.parametrize("role", UNITS)
def test_only_workers_get_the_token_key_and_the_client_secret(secrets, given, role):
    names = {name.removesuffix("_FILE") for name in given(secrets, role)}
    assert names & WORKERS_ONLY == (WORKERS_ONLY if role == "worker" else set())
    assert names >= {"RAVI_CONSOLE_URL", "RAVI_SECRET_KEY", "DATABASE_URL", "REDIS_URL", "GOOGLE_CLIENT_ID"}


@pytest.mark.parametrize("given", [from_compose, from_systemd])
@pytest.mark.parametrize("role", UNITS)
def test_every_variable_is_a_setting(secrets, given, role):
    assert given(secrets, role) - READ_BY_OTHERS <= {*environment.SERVER, *environment.FLEET}


def test_no_two_units_share_a_user():
    users = [user for name in [*UNITS.values(), "embedded"] for user in unit(name, "User")]
    assert len(set(users) - {"root"}) == 4


def test_only_caddy_publishes_ports():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["caddy"]


def test_stopping_leaves_time_for_a_send():
    periods = [SERVICES[name]["stop_grace_period"] for name in ("caddy", "web", "worker")]
    periods += [unit(name, "TimeoutStopSec")[-1] for name in ("embedded", "web@", "worker@")]
    assert min(int(period.removesuffix("s")) for period in periods) > server.SHUTDOWN_SECONDS


def test_the_image_is_built_from_all_that_the_wheel_needs_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel["force-include"], "README.md", "pyproject.toml", "requirements.txt"}
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in lines
    assert {line[1:] for line in lines if line.startswith("!")} == needed


def test_secrets_are_private_and_new_each_time(secrets, tmp_path):
    make_secrets("ravi.example.com", tmp_path / "other", "127.0.0.1:1", "127.0.0.1:1")
    first, second = (
        dict(pair for path in folder.iterdir() for pair in assignments(path))
        for folder in (secrets, tmp_path / "other")
    )
    same = {name for name in first if first[name] == second[name]}
    assert same == {"RAVI_CONSOLE_URL", "RAVI_DOMAIN", "GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET"}
    assert len(b64decode(first["RAVI_TOKEN_KEY"])) == 32
    assert f":{first['POSTGRES_PASSWORD']}@" in first["DATABASE_URL"]
    assert f":{first['REDISCLI_AUTH']}@" in first["REDIS_URL"]
    assert {path.stat().st_mode & 0o077 for path in [secrets, *secrets.iterdir()]} == {0}


def test_secrets_are_never_replaced(secrets):
    before = (secrets / "worker.env").read_text()
    assert make_secrets("ravi.example.com", secrets).returncode == 1
    assert (secrets / "worker.env").read_text() == before


@pytest.mark.parametrize("domain", ["", "https://ravi.example.com", "ravi example"])
def test_a_domain_must_be_a_bare_name(tmp_path, domain):
    assert "bare name" in make_secrets(domain, tmp_path / "secrets").stderr
    assert not (tmp_path / "secrets").exists()
