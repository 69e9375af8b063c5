"""The URLs that flags take."""

import pytest
from commands import failure


@pytest.mark.parametrize("url", ["https:/host", "https:///host", "ftp://host", "https://user@host"])
def test_a_malformed_url_is_refused(url):
    assert "--url: expected a URL" in failure("manifests", "--url", url, "--ca-file=absent")


@pytest.mark.parametrize("url", ["https://host", "https://host:8443/a/", "https://[::1]:8443"])
def test_a_sound_url_is_taken(url):
    assert "--ca-file: absent" in failure("manifests", "--url", url, "--ca-file=absent")
