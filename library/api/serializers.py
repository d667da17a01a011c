"""Turns items, versions, proposals and comments into the API's JSON."""

from typing import Any

from library import access, comments, kinds, packages
from library.models import ORG, Comment, Item, Proposal, Version
from library.packages import Files
from organizations.models import Membership, Project
from ravi_console.core.text import iso

Json = dict[str, Any]


def person(member: Membership | None) -> Json | None:
    return {"name": member.user.display_name} if member else None


def project(row: Project | None) -> Json | None:
    return {"id": row.pk, "slug": row.slug, "name": row.name} if row else None


def item(row: Item) -> Json:
    return {
        "ref": row.ref,
        "kind": row.kind,
        "scope": ORG if row.scope == ORG else "project",
        "project": project(row.project),
        "slug": row.slug,
        "name": row.name,
        "description": row.description,
        "externalAllowed": row.external_allowed,
        "version": row.number,
        "contentHash": row.content_hash or None,
        "publishedAt": iso(row.published_at),
        "publishedBy": person(row.published_by),
        "archived": row.archived,
        "updatedAt": iso(row.updated_at),
    }


def files(texts: Files) -> list[Json]:
    return [
        {"path": path, "content": text, "bytes": packages.size(text), "sha256": packages.file_hash(text)}
        for path, text in sorted(texts.items())
    ]


def version(row: Version, kind: str) -> Json:
    return {
        "number": row.number,
        "note": row.note or None,
        "contentHash": row.content_hash,
        "publishedAt": iso(row.published_at),
        "files": files(row.files),
        **(
            {"agent": kinds.agent_manifest(row.files).model_dump(exclude_none=True)}
            if kind == "agent"
            else {}
        ),
    }


def proposal(row: Proposal, member: Membership, *, reviews: bool, open_comments: int) -> Json:
    return {
        "ref": row.item.ref,
        "number": row.number,
        "status": row.status,
        "round": row.round,
        "baseVersion": row.base_version,
        "currentVersion": row.item.number or 0,
        "stale": row.is_stale,
        "publishedVersion": row.published_version,
        "name": row.name,
        "description": row.description,
        "externalAllowed": row.external_allowed,
        "note": row.note or None,
        "contentHash": row.content_hash,
        "fileCount": row.file_count,
        "totalBytes": row.total_bytes,
        "author": {
            "name": row.author.user.display_name,
            "agentId": row.agent_id or None,
            "self": row.author_id == member.pk,
        },
        "createdAt": iso(row.created_at),
        "updatedAt": iso(row.updated_at),
        "proposedAt": iso(row.proposed_at),
        "decidedAt": iso(row.decided_at),
        "decidedBy": person(row.decided_by),
        "decisionReason": row.decision_reason or None,
        "openComments": open_comments,
        "reviewPath": row.review_path,
        "can": access.abilities(member, row, reviews=reviews),
    }


def comment(row: Comment, on: Proposal, member: Membership, *, reviews: bool) -> Json:
    return {
        "id": row.pk,
        "parentId": row.parent_id,
        "path": row.path or None,
        "line": row.line,
        "round": row.round,
        "outdated": row.round < on.round,
        "body": row.body,
        "author": person(row.author),
        "createdAt": iso(row.created_at),
        "resolvedAt": iso(row.resolved_at),
        "resolvedBy": person(row.resolved_by),
        "can": {"resolve": comments.can_resolve(member, on, row, reviews=reviews)},
    }
