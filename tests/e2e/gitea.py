"""A real Gitea, with a script in the place of its runner."""

import base64
import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import time
import unittest
import urllib.request

from forges import CACHE
from servers import Fixture, free_port

PROGRAM = CACHE / "gitea-1.25.5"
PATIENCE = 60  # seconds to wait for what must come, so that a failure ends the test
SETTINGS = """
WORK_PATH = {dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {dir}/gitea.db
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 4
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""
WORKFLOW = """
on: {triggers}
jobs:
  post:
    runs-on: host
    steps: [{{name: Ask the model, run: "true"}}]
"""


def eventually(find):
    """What `find` returns once that is anything."""
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, "Gitea did not get there"
        time.sleep(0.1)
    return found


class Gitea(Fixture):
    """Gitea at `url`, with pages of four runs. Its user "me" has a `token` that may only read."""

    def __init__(self):
        if not PROGRAM.exists():
            raise unittest.SkipTest("no Gitea: etc/scripts/install-forges needs micromamba for it")
        super().__init__()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        (self.dir / "app.ini").write_text(SETTINGS.format(dir=self.dir, port=port, url=self.url))
        shutil.copy(PROGRAM, self.dir / "gitea")
        self.command = ["env", f"HOME={self.dir}", "./gitea", "--config", self.dir / "app.ini"]
        if os.geteuid() == 0:  # which Gitea refuses to be
            self.run("chown", "-R", "nobody", ".")
            nobody = "setpriv --reuid=nobody --regid=nogroup --clear-groups env USER=nobody"
            self.command = [*nobody.split(), *self.command]
        self.administer("migrate")
        self.administer(
            "admin user create --admin --username me --email me@example.com --random-password"
            " --must-change-password=false"
        )
        new_token = "admin user generate-access-token --username me --raw --token-name"
        self.owner = self.administer(f"{new_token} owner --scopes all")
        self.token = self.administer(f"{new_token} watcher --scopes read:repository")
        self.start([*self.command, "web"], port)

    def administer(self, words):
        command = [*self.command, *words.split()]
        return subprocess.check_output(command, cwd=self.dir, text=True).strip()

    def call(self, path, body=None, method=None, headers=()):
        headers = dict(headers) or {"Authorization": f"token {self.owner}"}
        request = urllib.request.Request(
            self.url + path,
            None if body is None else json.dumps(body).encode(),
            {"Content-Type": "application/json", **headers},
            method=method,
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")


class Project:
    """A private repository at `url`, and its runner."""

    def __init__(self, gitea, name):
        self.gitea, self.url = gitea, f"{gitea.url}/me/{name}"
        self.api = f"/api/v1/repos/me/{name}"
        gitea.call("/api/v1/user/repos", {"name": name, "private": True, "auto_init": True})
        token = self.call("/actions/runners/registration-token", {})["token"]
        self.login = {"Accept": "application/json"}
        runner = self.as_runner("Register", name="script", token=token, labels=["host"])["runner"]
        self.login = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def call(self, path, body=None, method=None):
        return self.gitea.call(self.api + path, body, method)

    def as_runner(self, procedure, **body):
        path = f"/api/actions/runner.v1.RunnerService/{procedure}"
        return self.gitea.call(path, body, headers=self.login)

    def add_workflow(self, file, triggers="workflow_dispatch"):
        content = base64.b64encode(WORKFLOW.format(triggers=triggers).encode()).decode()
        self.call(f"/contents/.gitea/workflows/{file}", {"content": content})

    def dispatch(self, file):
        self.call(f"/actions/workflows/{file}/dispatches", {"ref": "main"})

    def fire_schedules(self):
        """Makes Gitea's own scheduler find every cron line due, so that no test waits for one."""

        def make_due():
            with contextlib.closing(sqlite3.connect(self.gitea.dir / "gitea.db")) as database:
                with database:
                    return database.execute("UPDATE action_schedule_spec SET next = 1").rowcount

        eventually(make_due)
        self.gitea.call("/api/v1/admin/cron/start_schedule_tasks", {})

    def take_task(self):
        """Starts the next run that is queued, once there is one."""
        return eventually(lambda: self.as_runner("FetchTask").get("task"))["id"]

    def end_task(self, task, result):
        now = time.strftime("%FT%TZ", time.gmtime())
        step = {"id": 0, "result": f"RESULT_{result}", "startedAt": now, "stoppedAt": now}
        self.as_runner("UpdateTask", state={**step, "id": task, "steps": [step]})
