"""The files that a new widget starts from."""

import json

_TEMPLATE = """\
<ravi-card>
  <ravi-row>
    <ravi-title>{title}</ravi-title>
    <ravi-if field="status"><ravi-badge field="status" tone="accent">{status}</ravi-badge></ravi-if>
  </ravi-row>
  <ravi-text tone="muted">{summary | truncate:120}</ravi-text>
  <ravi-field label="Due">{due | date | default:Not set}</ravi-field>
</ravi-card>
"""
_FIELDS = {
    "title": {"type": "text", "role": "title", "required": True},
    "status": {"type": "select"},
    "summary": {"type": "text"},
    "due": {"type": "date"},
}
_EXAMPLES = [
    {"title": "Renew the lease", "status": "Open", "summary": "Ask for two more years.", "due": "2030-03-01"},
    {"title": "Order desks", "summary": "Four, for the second floor."},
]


def files(slug: str) -> dict[str, str]:
    name = slug.replace("-", " ").capitalize()
    manifest = {"name": name, "description": "Shows one record as a card.", "fields": _FIELDS}
    return {
        "widget.html": _TEMPLATE,
        "widget.json": json.dumps(manifest, indent=2) + "\n",
        "example.json": json.dumps(_EXAMPLES, indent=2) + "\n",
    }
