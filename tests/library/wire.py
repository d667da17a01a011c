"""The Library over HTTP."""

API = "/api/cli/library"
SKILL = {"SKILL.md": "---\nname: tone\ndescription: How we write\n---\nBe brief.\n"}


def body(slug="tone", files=SKILL, *, project=None, base=0, **more):
    scope = {"scope": "project", "project": project} if project else {"scope": "org"}
    listed = [{"path": path, "content": content} for path, content in files.items()]
    fields = {"slug": slug, "description": "How we write", "externalAllowed": False, "baseVersion": base}
    return {**scope, **fields, "files": listed, **more}


def publish(caller, slug="tone", files=SKILL, *, kind="skills", **more):
    return caller.post(f"{API}/{kind}", json=body(slug, files, **more))


def propose(caller, slug="tone", files=SKILL, *, kind="skills", **more):
    return caller.post(f"{API}/{kind}/proposals", json=body(slug, files, **{"submit": True, **more}))
