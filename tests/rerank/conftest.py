import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def postgres():
    """Runs SQL on a real server, which listens only on a socket in a temporary folder."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not any(found):
        pytest.skip("needs PostgreSQL's server: initdb is not installed")
    programs = Path(next(filter(None, found))).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, script=None):
            done = subprocess.run(
                [programs / program, *arguments],
                input=script,
                capture_output=True,
                encoding="utf-8",
                user=user,
                cwd=folder,
                env={"PGCLIENTENCODING": "UTF8", "PATH": os.environ["PATH"]},
                check=False,
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", "--username=test", "data")
        options = f"-k {folder} -c listen_addresses= -c fsync=off"
        run("pg_ctl", "start", "--pgdata=data", "--log=log", "--wait", "-o", options)
        client = ["-h", folder, "-U", "test", "-d", "postgres", "-qX", "--csv", "-vON_ERROR_STOP=1"]
        try:
            yield lambda script: run("psql", *client, script=script)
        finally:
            run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")
