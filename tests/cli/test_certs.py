"""`certs generate` and `certs inspect`."""

import shutil
import stat

from chart import succeeded
from commands import failure, report

from testbed.control_plane import openssl
from testbed.guard import ownerguard


def test_generated_certificates_are_valid_private_and_never_overwritten(fresh):
    verify = ("verify", "-x509_strict", "-purpose", "sslserver", "-verify_hostname", "guard.example.com")
    openssl(*verify, "-CAfile", fresh / "ca.crt", fresh / "tls.crt")
    assert stat.S_IMODE((fresh / "tls.key").stat().st_mode) == 0o600
    key = (fresh / "tls.key").read_text()
    assert "nothing is ever overwritten" in failure("certs", "generate", fresh)
    assert (fresh / "tls.key").read_text() == key
    assert key.splitlines()[1] not in succeeded(ownerguard("certs", "inspect", fresh))
    assert "--cert-host" in failure("certs", "generate", fresh / "other", "--cert-host=https://guard")
    assert "--cert-lifetime" in failure("certs", "generate", fresh / "other", "--cert-lifetime=soon")


def test_inspect_says_why_certificates_are_not_fit_to_serve(fresh, tmp_path):
    def problems(*flags):
        return " ".join(report("certs", "inspect", fresh, *flags, code=1)["problems"])

    assert "guard.example.com" in report("certs", "inspect", fresh, code=0)["certificates"][0]["hosts"]
    assert "not valid for other.example.com" in problems("--cert-host=other.example.com")
    succeeded(ownerguard("certs", "generate", tmp_path / "other"))
    shutil.copy(tmp_path / "other/ca.crt", fresh)
    assert "no certificate in ca.crt issued it" in problems()
    shutil.copy(tmp_path / "other/tls.key", fresh)
    assert "key" in problems()
    assert "absent: No such file" in failure("certs", "inspect", tmp_path / "absent")
