from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from organizations.access import posted_membership, work_in


@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    work_in(request, posted_membership(request))
    return redirect("home")
