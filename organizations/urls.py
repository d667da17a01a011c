"""The routes for sign-in, members, invitations, projects and the audit log."""

from django.urls import include, path

from organizations import api
from organizations.logs import pages as logs
from organizations.pages import invitations, members, organization, projects

urlpatterns = [
    path("accounts/", include("organizations.sign_in.urls")),
    path("accounts/invitation/<id:token>", invitations.accept, name="invitation"),
    path("api/cli/projects", api.ProjectsView.as_view()),
    path("members", members.overview, name="members"),
    path("members/invite", invitations.invite, name="invite"),
    path("members/invitations", invitations.links, name="invitation_links"),
    path("members/invitations/<id:invitation_id>/withdraw", invitations.withdraw, name="withdraw_invitation"),
    path("members/<id:membership_id>", members.detail, name="member"),
    path("members/<id:membership_id>/remove", members.remove, name="remove_member"),
    path("organization", organization.page, name="organization"),
    path("organization/domains", organization.domains, name="join_rules"),
    path("organization/leave", organization.leave, name="leave_organization"),
    path("projects", projects.overview, name="projects"),
    path("projects/<id:project_id>", projects.detail, name="project"),
    path("projects/<id:project_id>/members", projects.set_member, name="project_members"),
    path("projects/<id:project_id>/delete", projects.delete, name="delete_project"),
    path("organizations/switch", organization.switch, name="switch_organization"),
    path("activity", logs.activity, name="activity"),
    path("activity/export", logs.export_activity, name="activity_export"),
    path("audit", logs.audit_log, name="audit"),
    path("audit/export", logs.export_audit_log, name="audit_export"),
    path("audit/retention", logs.set_retention, name="audit_retention"),
]
