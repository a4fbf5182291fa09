"""A stand-in for GitHub's API of workflow runs, and GitHub's own description to hold it to."""

import functools
import hashlib
import json
import os
import re
import threading
import urllib.parse
from pathlib import Path

from probing import HOUR, START, iso
from servers import Scripted

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "noshow"
ACTIONS = "/repos/{owner}/{repo}/actions/"


def allow_null(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a type."""
    if node.get("nullable") is True and "type" in node:
        node["type"] = [node["type"], "null"]
        if "enum" in node:
            node["enum"].append(None)
    return node


class Description:
    """GitHub's OpenAPI description, which etc/scripts/install-forges fetches."""

    def __init__(self):
        import jsonschema  # which the benchmark does without

        text = (CACHE / "github-openapi-24.0.0.json").read_text()
        self.whole, self.validator = (
            json.loads(text, object_hook=allow_null),
            jsonschema.Draft4Validator,
        )
        self.components, self.checked = self.whole["components"], set()

    def example(self, name):
        return self.components["examples"][name]["value"]

    def check(self, route, query, body):
        operation = self.whole["paths"][ACTIONS + route]["get"]
        known = self.components["parameters"]
        parameters = [
            known.get(p.get("$ref", "").split("/")[-1], p) for p in operation["parameters"]
        ]
        assert set(query) <= {parameter["name"] for parameter in parameters}, query
        if body not in self.checked:
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            self.validator({**schema, "components": self.components}).validate(json.loads(body))
            self.checked.add(body)


description = functools.cache(Description)


class GitHub(Scripted):
    """The repository me/site at `repository`, in which every workflow has the same `runs`.

    Its clock is `now`. With a `limit`, it counts requests by the hour as GitHub does. A test may
    set `interfere(request)`, which returns the arguments of another reply, and `lag()`, which gives
    other runs to list. Breaches of the description gather in `faults`.
    """

    def __init__(self, described=None, limit=None):
        super().__init__(self.serve)
        self.described, self.repository = described, f"{self.url}/me/site"
        self.runs, self.state, self.headers, self.faults = {}, "active", {}, []
        self.now, self.limit, self.used, self.reset = START, limit, 0, 0
        self.asked = []  # the time, route and status of each request
        self.interfere = self.lag = lambda *_: None
        self.lock = threading.Lock()

    def like(self, example, **fields):
        return {**(self.described.example(example) if self.described else {}), **fields}

    def put(self, created, state="success", minutes=10, event="schedule", started=None, **more):
        """Adds the run that was created then, or changes it. Its id is that time."""
        going = state in ("queued", "in_progress", "waiting")
        self.runs[created] = (
            self.like(
                "workflow-run",
                id=created,
                event=event,
                status=state if going else "completed",
                conclusion=None if going else state,
                run_attempt=2 if started else 1,
                created_at=iso(created),
                run_started_at=iso(started or created),
                updated_at=iso((started or created) + (0 if going else minutes * 60)),
                html_url=f"{self.repository}/actions/runs/{created}",
            )
            | more
        )

    def listing(self, query):
        runs = sorted((self.lag() or self.runs).items(), reverse=True)
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        listed = [run for _, run in runs[(page - 1) * size : page * size]]
        return {"total_count": len(runs), "workflow_runs": listed}

    def jobs(self, run):
        steps = [("Set up job", "success"), ("Ask the model", run["conclusion"])]
        steps = [
            {"name": name, "number": number, "status": "completed", "conclusion": conclusion}
            for number, (name, conclusion) in enumerate(steps, 1)
        ]
        job = self.like("job", name="post", conclusion=run["conclusion"], steps=steps)
        return {"total_count": 1, "jobs": [job | {"created_at": run["created_at"]}]}

    def find(self, path, query):
        """The description's name for the path, and the reply's body or None."""
        pattern = r"/api/v3/repos/me/site/actions/(workflows|runs)/([^/]+)(/runs|/jobs|)"
        if not (match := re.fullmatch(pattern, path)):
            return path, None
        kind, name, below = match.groups()
        if kind == "workflows":
            body = self.listing(query) if below else self.like("workflow", state=self.state)
            return "workflows/{workflow_id}" + below, body
        run = self.runs.get(int(name))
        return "runs/{run_id}" + below, run and (self.jobs(run) if below else run)

    def count(self):
        """Returns whether the request is allowed, and the headers that say so."""
        if not self.limit:
            return True, {}
        if self.now >= self.reset:
            self.used, self.reset = 0, self.now + HOUR
        self.used += 1
        left = max(self.limit - self.used, 0)
        values = {"limit": self.limit, "remaining": left, "reset": self.reset}
        return self.used <= self.limit, {f"x-ratelimit-{k}": v for k, v in values.items()}

    def reply_to(self, request):
        path, _, query = request.path.partition("?")
        query = dict(urllib.parse.parse_qsl(query))
        route, found = self.find(path, query)
        allowed, headers = self.count()
        headers |= self.headers
        if not allowed:
            return route, (403, '{"message": "API rate limit exceeded"}', headers)
        if not found:
            return route, (404, '{"message": "Not Found"}', headers)
        body = json.dumps(found)
        if self.described:
            self.described.check(route, query, body)
        headers["ETag"] = f'W/"{hashlib.sha256(body.encode()).hexdigest()}"'
        unchanged = request.headers["If-None-Match"] == headers["ETag"]
        return route, (304, "", headers) if unchanged else (200, body, headers)

    def serve(self, request):
        with self.lock:
            try:
                route, reply = self.reply_to(request)
            except Exception as fault:
                self.faults.append(str(fault)[:500])
                route, reply = request.path, (500,)
            reply = self.interfere(request) or reply
            self.asked.append((self.now, route, reply[0]))
        request.reply(*reply)
