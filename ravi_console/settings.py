"""Settings come from the variables that `environment` declares."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from ravi_console import environment as env
from ravi_console.core import logs, private_files

django_stubs_ext.monkeypatch()

# The product's own settings

CONSOLE_URL = env.origin("RAVI_CONSOLE_URL")
_database_url, REDIS_URL = env.text("DATABASE_URL"), env.text("REDIS_URL")
FLEET = bool(REDIS_URL)
SECRET_KEY = env.text("RAVI_SECRET_KEY")
TOKEN_KEY = env.text("RAVI_TOKEN_KEY")
DATA_DIR: Path | None = None
if FLEET:
    if not REDIS_URL.startswith(("redis://", "rediss://")):
        raise ImproperlyConfigured("REDIS_URL must look like redis://localhost:6379/0.")
    if not _database_url:
        raise ImproperlyConfigured("REDIS_URL makes this a fleet, which needs DATABASE_URL too.")
    if not SECRET_KEY:
        raise ImproperlyConfigured(
            "A fleet needs the same RAVI_SECRET_KEY in every process. Make one with: "
            "python3 -c 'import secrets; print(secrets.token_urlsafe(48))'"
        )
else:
    DATA_DIR = Path(env.text("RAVI_DATA_DIR")).expanduser().absolute()
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
GOOGLE_CLIENT_ID = env.text("GOOGLE_CLIENT_ID")
GOOGLE_CLIENT_SECRET = env.text("GOOGLE_CLIENT_SECRET")
GOOGLE_URL = env.origin("RAVI_GOOGLE_URL")
GMAIL_QUOTA_PER_MINUTE = env.count("RAVI_GMAIL_QUOTA_PER_MINUTE")
RATE_LIMIT_PER_MINUTE = env.count("RAVI_RATE_LIMIT_PER_MINUTE")
WEB_THREADS = env.count("RAVI_WEB_THREADS")
WORKER_THREADS = env.count("RAVI_WORKER_THREADS")
METRICS_TOKEN = env.text("RAVI_METRICS_TOKEN")
# Set by `ravi-console demo`: every page then says that the mailbox is for practice, and links to it.
PRACTICE_MAILBOX_URL = env.text("RAVI_PRACTICE_MAILBOX_URL")

# Django

_public = urlsplit(CONSOLE_URL)
_https = _public.scheme == "https"
_package = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

DEBUG = False
ALLOWED_HOSTS = [str(_public.hostname), "localhost", "127.0.0.1", "[::1]"]
ROOT_URLCONF = "ravi_console.urls"
APPEND_SLASH = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 12_000  # One per label; Gmail allows 10,000.
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_FROM_EMAIL = env.text("RAVI_EMAIL_FROM") or f"ravi-console@{_public.hostname}"

INSTALLED_APPS = [
    "ravi_console",
    "organizations",
    "agents_directory",
    "approvals",
    "connectors",
    "crons",
    "library",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.idp.oidc",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "allauth.usersessions",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
]

# API requests skip these.
BROWSER_MIDDLEWARE = [
    "ravi_console.core.pages.PageMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "organizations.sign_in.middleware.ListedSessionMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "organizations.sign_in.middleware.SecondFactorMiddleware",
    "ravi_console.passkey_routes.PasskeyMiddleware",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "ravi_console.core.pages.ResponseMiddleware",
    # Middleware that every request needs goes above this line.
    "ravi_console.core.api.ApiMiddleware",
    *BROWSER_MIDDLEWARE,
]


def _postgresql(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host:5432/name.")
    given = environ.Env.db_url_config(url, engine="ravi_console.core.postgresql")
    # The pool gives up early and starts afresh on demand, or its backoff would outlast an outage.
    pool = {
        "min_size": 1,
        "max_size": env.count("RAVI_DATABASE_CONNECTIONS"),
        "timeout": 5,
        "reconnect_timeout": 2,
    }
    options = {"connect_timeout": 5, "tcp_user_timeout": 10_000, **given.get("OPTIONS", {}), "pool": pool}
    return {**given, "CONN_MAX_AGE": 0, "OPTIONS": options}


def _sqlite(folder: Path | None) -> dict[str, Any]:
    return {
        "ENGINE": "ravi_console.core.sqlite",
        "NAME": f"{folder}/console.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # FULL: a send's claim must outlive a power cut, or the mail could go out again.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }


DATABASES = {"default": _postgresql(_database_url) if _database_url else _sqlite(DATA_DIR)}
if DATA_DIR:
    SECRET_KEY = SECRET_KEY or private_files.stored_key(
        private_files.SECRET_KEY, DATA_DIR, DATABASES["default"]
    )
    if not TOKEN_KEY:
        private_files.stored_key(private_files.TOKEN_KEY, DATA_DIR, DATABASES["default"])
_in_process = {
    "BACKEND": "ravi_console.core.rates.MemoryCache",
    "OPTIONS": {"MAX_ENTRIES": 100_000},
}
CACHES = {
    "default": {"BACKEND": "ravi_console.core.fleet.Cache", "KEY_PREFIX": "ravi"} if FLEET else _in_process
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "organizations.access.page_context",
                "organizations.sign_in.providers.page_context",
                "library.themes.pages.page_context",
            ],
            "builtins": ["ravi_console.core.filters"],
            "libraries": {"hints": "connectors.previews.hints"},
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

# Sign-in

AUTH_USER_MODEL = "organizations.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
    "connectors.mcp.hashers.RandomSecretHasher",
]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "organizations.sign_in.account_adapter.Adapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "organizations.sign_in.password_resets.TokenGenerator"
# A whole office shares one address, so the tight limits are those per account ("key").
ACCOUNT_RATE_LIMITS = {
    "login": "300/m/ip",
    "login_failed": "120/m/ip,5/5m/key",
    "reset_password": "60/m/ip,300/h/ip,3/15m/key",
    "reset_password_from_key": "120/m/ip",
    "confirm_email": "3/15m/key",
}
# Each is called with the user and a reason.
ENDED_BY_PASSWORD_RESET = [
    "agents_directory.machines.device_codes.end_all",
    "agents_directory.machines.install_codes.revoke_all",
    "agents_directory.machines.logins.end_all",
    "agents_directory.chats.links.unlink_all",
    "connectors.mcp.grants.end_all",
    "connectors.access.consents.withdraw_all",
    "approvals.notifications.devices.remove_all",
]

MFA_ADAPTER = "organizations.sign_in.second_factors.Adapter"
MFA_FORMS = {
    f"{form.lower()}_webauthn": f"organizations.sign_in.passkeys.{form}"
    for form in ("Add", "Authenticate", "Login", "Reauthenticate")
}
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_PASSKEY_LOGIN_ENABLED = True
MFA_ALLOW_UNVERIFIED_EMAIL = True  # With no email, nobody who was invited could have one.
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_TOTP_ISSUER = "Ravi Console"
MFA_TOTP_TOLERANCE = 1
MFA_RATE_LIMITS = {"webauthn_login": "300/m/ip"}


SIGN_IN_GOOGLE_CLIENT_ID, SIGN_IN_GOOGLE_CLIENT_SECRET = env.together(
    "RAVI_SIGN_IN_GOOGLE_CLIENT_ID", "RAVI_SIGN_IN_GOOGLE_CLIENT_SECRET"
)
OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = env.together(
    "RAVI_OIDC_ISSUER", "RAVI_OIDC_CLIENT_ID", "RAVI_OIDC_CLIENT_SECRET"
)
if OIDC_ISSUER and not re.match(
    r"https://\w|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)", OIDC_ISSUER
):
    raise ImproperlyConfigured("RAVI_OIDC_ISSUER must look like https://id.example.com/realms/acme.")
OIDC_NAME = env.text("RAVI_OIDC_NAME")
SOCIALACCOUNT_ADAPTER = "organizations.sign_in.identities.Adapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"provider_class": "organizations.sign_in.oidc.Provider"}}
SOCIALACCOUNT_STORE_TOKENS = False
SOCIALACCOUNT_REQUESTS_TIMEOUT = 10

# Email


def _email(url: str) -> dict[str, Any]:
    with suppress(ValueError):
        if re.match(r"smtp(\+tls|\+ssl)?://", url) and urlsplit(url).hostname:
            given: dict[str, Any] = environ.Env.email_url_config(url)
            usual_port = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}[urlsplit(url).scheme]
            return given | {"EMAIL_PORT": given["EMAIL_PORT"] or usual_port}
    raise ImproperlyConfigured("RAVI_EMAIL_URL must look like smtp+tls://user:password@smtp.example.com:587.")


_email_url = env.text("RAVI_EMAIL_URL")
SENDS_EMAIL = bool(_email_url)
EMAIL_TIMEOUT = 10
if SENDS_EMAIL:
    globals().update(_email(_email_url))

# OAuth for MCP clients

IDP_OIDC_ADAPTER = "connectors.mcp.oauth.Adapter"
IDP_OIDC_SCOPE_CHOICES = IDP_OIDC_DEFAULT_SCOPES = ["mail"]
IDP_OIDC_DCR_ENABLED = True
IDP_OIDC_DCR_REQUIRES_INITIAL_ACCESS_TOKEN = False
IDP_OIDC_REFRESH_TOKEN_EXPIRES_IN = 30 * 24 * 3600
IDP_OIDC_RATE_LIMITS = {"client_registration": None}  # Ours comes earlier.

# Browsers

CSRF_TRUSTED_ORIGINS = [CONSOLE_URL]
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "ravi_console.pages.errors.forbidden"
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = _https
SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = _https
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
# Whether a domain joins the browsers' preload list, which is hard to leave, is for its owner to say.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        # Browsers apply form-action to the redirect that follows a POST.
        "form-action": [SELF, GOOGLE_URL or "https://accounts.google.com"],
    }
}

# API

REST_FRAMEWORK: dict[str, object] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_SCHEMA_CLASS": "ravi_console.openapi.Operation",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Ravi Console",
    "DESCRIPTION": "Gmail and Calendar for agents, under their person's rules and approvals.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
}

# Embedded, the Console often runs in someone's terminal, where a line for each request would be noise.
LOGGING = logs.configuration(level=(env.text("RAVI_LOG_LEVEL") or ("INFO" if FLEET else "WARNING")).upper())
