"""A private PostgreSQL on a loopback port.

As a program, it runs its arguments with the database's URL in TESTED_POSTGRES.
"""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

# PostgreSQL does not run as root.
OWNER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def tool(name):
    debian = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))
    return debian[-1] if debian else name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def url_of(*ports):
    return f"postgresql://tester@{','.join(f'127.0.0.1:{port}' for port in ports)}/postgres"


class Postgres:
    def __init__(self, copy_of=None, as_standby=False):
        self.folder = Path(tempfile.mkdtemp(prefix="numberhub-postgres-"))
        if OWNER:
            shutil.chown(self.folder, OWNER["user"])
        self.port = free_port()
        self.url = url_of(self.port)
        if copy_of:
            self._run("pg_basebackup", "-D", "data", "-d", copy_of.url, "-c", "fast", "--no-sync",
                      *(["-R"] if as_standby else []))
        else:
            self._run("initdb", "-D", "data", "-U", "tester", "-A", "trust", "--no-sync",
                      "--no-locale", "-E", "UTF8")

    def start(self, port=None):
        self.port = port or self.port
        self.url = url_of(self.port)
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-t", "120", "-o",
                  f"-p {self.port} -h 127.0.0.1 -k '' -c recovery_init_sync_method=syncfs")
        return self

    def crash(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def promote(self):
        self._run("pg_ctl", "promote", "-D", "data")

    def sql(self, *statements):
        commands = [part for statement in statements for part in ("-c", statement)]
        return self._run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", self.url, *commands)

    def remove(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        result = subprocess.run([tool(name), *arguments], cwd=self.folder, capture_output=True,
                                text=True, timeout=180, **OWNER)
        assert result.returncode == 0, f"{name} failed: {result.stdout}{result.stderr}"
        return result.stdout.strip()


if __name__ == "__main__":
    database = Postgres()
    try:
        sys.exit(subprocess.call(sys.argv[1:],
                                 env={**os.environ, "TESTED_POSTGRES": database.start().url}))
    finally:
        database.remove()
