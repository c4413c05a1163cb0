"""The wheel and a git URL, installed in turn into a new environment outside the checkout."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.skipif(
    not os.environ.get("RFAIR_TEST_PACKAGING"),
    reason="installs from a package index; set RFAIR_TEST_PACKAGING=1 to run it",
)


def run(*command, cwd):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_installed_copy_writes_the_demos_report(tmp_path):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    pip, rfair = (tmp_path / "env" / "bin" / name for name in ("pip", "rfair"))
    run(pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
    # A network namespace of its own has no network. Making one takes root.
    offline = ["unshare", "--net"] if sys.platform == "linux" and os.geteuid() == 0 else []
    for folder, requirement in enumerate([*tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"]):
        run(pip, "install", "--no-compile", requirement, cwd=tmp_path)
        assert "over-exposed" in run(*offline, rfair, "demo", folder, cwd=tmp_path)
        assert "<svg" in (tmp_path / str(folder) / "report.html").read_text()
        run(pip, "uninstall", "--yes", "rfair-sql", cwd=tmp_path)
