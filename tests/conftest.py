"""Fixtures that tests with and without a cluster share."""

import pytest
from chart import succeeded

from testbed.guard import ownerguard


@pytest.fixture
def fresh(tmp_path):
    succeeded(ownerguard("certs", "generate", tmp_path / "fresh", "--cert-host=guard.example.com"))
    return tmp_path / "fresh"
