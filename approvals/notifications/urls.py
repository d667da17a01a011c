from django.urls import path

import ravi_console.core.urls  # noqa: F401
from approvals.notifications import views

urlpatterns = [
    path("notifications", views.overview, name="notifications"),
    path("notifications/devices", views.add_device, name="add_device"),
    path("notifications/devices/<id:device_id>", views.device, name="notified_device"),
    path("notifications/email", views.email, name="notification_email"),
    path("service-worker.js", views.service_worker, name="service_worker"),
]
