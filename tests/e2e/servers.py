"""Real servers for the tests, each on a free loopback port and in a temporary folder.

Every class is a context manager: `self.nginx = self.enterContext(Nginx())`.
"""

import base64
import getpass
import os
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

GIT_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": "/dev/null"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if not found:
        raise FileNotFoundError(f"the tests need {name}")
    return found


def write_file(path, content, modified=None):
    """Replaces the file in one step, making its folders. `modified` is in epoch seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_bytes(content if isinstance(content, bytes) else content.encode())
    if modified is not None:
        os.utime(draft, (modified, modified))
    draft.replace(path)
    return path


class Fixture:
    """A temporary folder, `dir`, and the processes started in it."""

    def __init__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="noshow-test-"))
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        for process in self.processes:
            process.terminate()
            process.wait()
        shutil.rmtree(self.dir)

    def run(self, *command):
        subprocess.run(command, cwd=self.dir, check=True, capture_output=True)

    def start(self, command, address):
        """Starts a server, and waits until it listens at a port or at a socket's path."""
        with open(self.dir / "output", "ab") as output:
            process = subprocess.Popen(
                command, cwd=self.dir, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self.processes.append(process)
        local = isinstance(address, Path)
        while process.poll() is None:
            with socket.socket(socket.AF_UNIX if local else socket.AF_INET) as client:
                if client.connect_ex(str(address) if local else ("127.0.0.1", address)) == 0:
                    return
            time.sleep(0.01)
        said = (self.dir / "output").read_text()
        self.close()
        raise RuntimeError(f"{command[0]} did not start: {said}")


class Repository:
    """A bare git repository at `path`, whose commits have the times that a test gives them."""

    def __init__(self, path, filters=True, url=None):
        self.path, self.url = Path(path), url
        self.path.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--initial-branch=main", "--template=")
        self.git("config", "uploadpack.allowFilter", str(filters).lower())

    def git(self, *arguments, stdin=None):
        done = subprocess.run(
            ["git", "-C", self.path, *arguments],
            input=stdin,
            env=GIT_ENV,
            check=True,
            capture_output=True,
        )
        return done.stdout.decode().strip()

    def commit(self, when, subject=None, files=None, branch="main", author="agent", merge=None):
        """Adds a commit at `when`, in epoch seconds, and returns its id.

        `files` maps paths to contents, or to None to delete them. A new branch forks from main.
        """
        row = {"when": when, "subject": subject, "files": files, "author": author, "merge": merge}
        return self.commits([row], branch)

    def commits(self, rows, branch="main"):
        """Adds many commits at once; each row is a dict of the arguments of commit()."""
        heads = self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
        parent = next((name for name in (branch, "main") if name in heads), None)
        stream = b"".join(
            self._commit(branch, parent if index == 0 else None, **row)
            for index, row in enumerate(rows)
        )
        self.git("fast-import", "--quiet", stdin=stream)
        return self.git("rev-parse", f"refs/heads/{branch}")

    @staticmethod
    def _commit(branch, parent, when, subject=None, files=None, author="agent", merge=None):
        def data(content):
            raw = content if isinstance(content, bytes) else content.encode()
            return b"data %d\n%s\n" % (len(raw), raw)

        subject = subject or f"Work of {when}"
        parts = [
            f"commit refs/heads/{branch}\n".encode(),
            f"committer {author} <{author}@example.com> {when} +0000\n".encode(),
            data(subject),
            f"from refs/heads/{parent}^0\n".encode() if parent else b"",
            f"merge refs/heads/{merge}^0\n".encode() if merge else b"",
        ]
        for path, content in ({"work.txt": str(when)} if files is None else files).items():
            if content is None:
                parts.append(f"D {path}\n".encode())
            else:
                parts.append(f"M 644 inline {path}\n".encode() + data(content))
        return b"".join(parts)

    def reset(self, commit, branch="main"):
        """Moves a branch as a force-push would, and drops what is then unreachable."""
        self.git("update-ref", f"refs/heads/{branch}", commit)
        self.git("gc", "--quiet", "--prune=now")


NGINX_CONF = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{ worker_connections 2048; }}
http {{
    log_format brief '$request_method $uri $status $body_bytes_sent $connection';
    access_log access.log brief;
    client_body_temp_path temp; fastcgi_temp_path temp; proxy_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    types {{ text/html html; application/json json; }}
    keepalive_requests 100000;
    server {{
        listen 127.0.0.1:{port} {ssl};
        root www;
        {settings}
        location = /ready {{ access_log off; return 204; }}
        location ~ ^/git(/.*) {{
            fastcgi_pass unix:{dir}/fcgi.sock;
            fastcgi_param SCRIPT_FILENAME {backend};
            fastcgi_param GIT_PROJECT_ROOT {dir}/git;
            fastcgi_param GIT_HTTP_EXPORT_ALL 1;
            fastcgi_param GIT_PROTOCOL $http_git_protocol;
            fastcgi_param PATH_INFO $1;
            fastcgi_param QUERY_STRING $query_string;
            fastcgi_param REQUEST_METHOD $request_method;
            fastcgi_param CONTENT_TYPE $content_type;
            fastcgi_param CONTENT_LENGTH $content_length;
        }}
    }}
}}
"""


class Nginx(Fixture):
    """nginx at `url`, serving the files in `root`, and git http-backend under /git/.

    With `tls`, its certificate comes from the private authority in `ca_file`. `login` is a
    (user, password) to demand; `extra` is more configuration for the server block.
    """

    def __init__(self, tls=True, login=None, expired=False, extra=""):
        super().__init__()
        self.port, self.root, self.ca_file = free_port(), self.dir / "www", self.dir / "ca.pem"
        self.url = f"http{'s' * tls}://127.0.0.1:{self.port}"
        self.root.mkdir()
        self._requests_seen = 0
        if tls:
            self._certify(days=-1 if expired else 2)
            extra += "\nssl_certificate server.pem; ssl_certificate_key server.key;"
        if login:
            (self.dir / "users").write_text("%s:{PLAIN}%s\n" % login)
            extra += "\nauth_basic private; auth_basic_user_file users;"
        git_programs = subprocess.check_output(["git", "--exec-path"], text=True).strip()
        conf = NGINX_CONF.format(
            dir=self.dir,
            port=self.port,
            ssl="ssl" * tls,
            settings=extra,
            backend=f"{git_programs}/git-http-backend",
        )
        (self.dir / "nginx.conf").write_text(conf)
        cgi = self.dir / "fcgi.sock"
        self.start([program("fcgiwrap"), "-s", f"unix:{cgi}"], cgi)
        self.start(
            [program("nginx"), "-p", self.dir, "-c", "nginx.conf", "-e", "stderr"], self.port
        )

    def _certify(self, days):
        key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        for command in (
            f"req -x509 {key} -subj /CN=authority -keyout ca.key -out ca.pem",
            f"req {key} -subj /CN=server -addext subjectAltName=IP:127.0.0.1"
            " -keyout server.key -out server.csr",
            f"x509 -req -in server.csr -CA ca.pem -CAkey ca.key -copy_extensions copy -days {days}"
            " -out server.pem",
        ):
            self.run("openssl", *command.split())

    def write(self, path, content, modified=None):
        """Serves `content` at `path`, and returns its URL."""
        write_file(self.root / path.lstrip("/"), content, modified)
        return f"{self.url}/{path.lstrip('/')}"

    def repository(self, name="agent", filters=True):
        """A new, empty Repository, served at its `url`."""
        return Repository(self.dir / f"git/{name}.git", filters, f"{self.url}/git/{name}.git")

    def requests(self):
        """The requests since the last call, as dicts of method, path, status, bytes, connection."""
        # nginx logs a request after its reply, but before it answers the next.
        trust = ssl.create_default_context(cafile=self.ca_file) if self.ca_file.exists() else None
        direct = urllib.request.ProxyHandler({})
        opener = urllib.request.build_opener(direct, urllib.request.HTTPSHandler(context=trust))
        opener.open(f"{self.url}/ready").close()
        lines = (self.dir / "access.log").read_text().splitlines()
        new, self._requests_seen = lines[self._requests_seen :], len(lines)
        names = ("method", "path", "status", "bytes", "connection")
        rows = [line.split() for line in new]
        return [
            dict(zip(names, [row[0], " ".join(row[1:-3]), *map(int, row[-3:])])) for row in rows
        ]


class Sshd(Fixture):
    """OpenSSH, letting the present user in with `key_file`. `url` names the folder `root`."""

    def __init__(self):
        super().__init__()
        self._log = write_file(self.dir / "sftp.log", "")
        self.port, self.user, self.root = free_port(), getpass.getuser(), self.dir / "files"
        self.key_file, self.known_hosts = self.make_key("user_key"), self.dir / "known_hosts"
        self.url = f"sftp://{self.user}@127.0.0.1:{self.port}{self.root}"
        self.root.mkdir()
        self.known_hosts.write_text(self.host_line(self.make_key("host_key")))
        (self.dir / "sshd.conf").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\n"
            f"HostKey {self.dir}/host_key\n"
            f"AuthorizedKeysFile {self.key_file}.pub\n"
            "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
            "KbdInteractiveAuthentication no\n"
            f"Subsystem sftp /usr/lib/openssh/sftp-server -e -l INFO 2>>{self._log}\n"
        )
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # where sshd confines itself, if root
        self.start([program("sshd"), "-D", "-e", "-f", self.dir / "sshd.conf"], self.port)

    def make_key(self, name):
        self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
        return self.dir / name

    def host_line(self, key):
        """The line of a known_hosts file that gives this server that key."""
        return f"[127.0.0.1]:{self.port} {Path(f'{key}.pub').read_text()}"

    def write(self, path, content, modified=None):
        """Serves `content` at `path`, and returns its URL."""
        write_file(self.root / path, content, modified)
        return f"{self.url}/{path}"

    def activity(self):
        """Since the last call: folders `listed`, files `opened`, and the `bytes` read of those."""
        said = self._log.read_text()
        self._log.write_text("")
        sizes = [int(size) for size in re.findall(r"^close .* bytes read (\d+)", said, re.M)]
        return {"listed": said.count("opendir "), "opened": len(sizes), "bytes": sum(sizes)}


class Scripted(ThreadingHTTPServer):
    """An HTTP server for what real ones will not do on demand.

    `answer(request)` handles each request, with request.reply() or by writing to request.wfile.
    Requests are kept in `seen`. `closing` is set when the test ends, for answers that hang.
    """

    request_queue_size = 512

    class Request(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.seen.append({"path": self.path, "headers": self.headers, "body": self.body})
            self.server.answer(self)

        do_POST = do_PUT = do_GET

        def reply(self, status, body=b"", headers=()):
            body = body if isinstance(body, bytes) else body.encode()
            self.send_response_only(status)
            for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), self.Request)
        self.answer, self.seen, self.closing = answer, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *arguments):
        """Clients hang up on purpose."""

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


def basic(user, password):
    """The value of an Authorization header."""
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
