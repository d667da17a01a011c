import pytest

# The group keeps these tests in one pytest process, and so on one fleet.
ON_THE_SHARED_FLEET = [pytest.mark.fleet, pytest.mark.xdist_group("shared-fleet")]
