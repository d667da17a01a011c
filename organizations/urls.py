from allauth.account import views as account
from django.urls import path

from organizations import views

urlpatterns = [
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/password/change/", account.password_change, name="account_change_password"),
    path("organizations/switch", views.switch, name="switch_organization"),
    path("activity", views.activity, name="activity"),
    path("audit", views.audit_log, name="audit"),
]
