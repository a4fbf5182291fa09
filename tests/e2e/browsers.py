"""Chromium and Firefox behind one small interface. They open files, and can resolve no name."""

import json
import os
import socket

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.command import Command

from servers import Fixture, free_port, program, write_file

TAB, ENTER = "\ue004", "\ue007"
PHONE, DESKTOP, HEIGHT = 390, 1000, 800

CHROMIUM_FLAGS = [
    *"""--headless --disable-gpu --disable-quic --no-first-run --disable-sync --no-proxy-server
    --disable-background-networking --disable-component-update --disable-dev-shm-usage""".split(),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]

FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,",
    "toolkit.legacyUserProfileCustomizations.stylesheets": True,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}


class Browser(Fixture):
    """Each kind has go(), js(), act() and resize()."""

    def open(self, url, width=PHONE):
        """Loads it afresh, as a tap in another program does."""
        self.go("about:blank")
        self.resize(width)
        self.go(url)

    def press(self, key):
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.act({"type": "key", "id": "keyboard", "actions": strokes})

    def tap(self, selector, right=0):
        """Taps that many pixels to the right of the middle of an element."""
        x, y = self.js(
            """const target = document.querySelector(arguments[0]);
            target.scrollIntoView({block: "center"});
            const box = target.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];""",
            selector,
        )
        steps = [{"type": "pointerMove", "x": round(x + right), "y": round(y), "duration": 0}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act({"type": "pointer", "id": "finger", "actions": steps})


class Chromium(Browser):
    def __init__(self):
        super().__init__()
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)

    def close(self):
        self.driver.quit()
        super().close()

    def go(self, url):
        self.driver.get(url)

    def js(self, body, *arguments):
        return self.driver.execute_script(body, *arguments)

    def act(self, source):
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [source]})

    def emulate(self, scripts=True, scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def resize(self, width, height=HEIGHT, scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


class Firefox(Browser):
    """Driven by its own protocol, Marionette, since Debian has no geckodriver."""

    def __init__(self):
        super().__init__()
        port = free_port()
        preferences = FIREFOX_PREFERENCES | {"marionette.port": port}
        lines = (
            f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items()
        )
        write_file(self.dir / "user.js", "".join(lines))
        # Or the window could not be as narrow as a phone.
        write_file(
            self.dir / "chrome/userChrome.css",
            "html { min-width: 0 !important } #navigator-toolbox { display: none }",
        )
        command = ["env", "-i", f"HOME={self.dir}", program("firefox-esr"), "--headless"]
        self.start([*command, "--marionette", "--no-remote", "--profile", self.dir], port)
        with socket.create_connection(("127.0.0.1", port)) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.ask("NewSession")

    def close(self):
        if hasattr(self, "stream"):
            self.stream.close()
        super().close()

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) not in (b":", b""):
            length += byte
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result

    def go(self, url):
        self.ask("Navigate", url=url)

    def js(self, body, *arguments):
        return self.ask("ExecuteScript", script=body, args=arguments)["value"]

    def act(self, source):
        self.ask("PerformActions", actions=[source])

    def resize(self, width):
        if self.js("return innerWidth") != width:
            self.ask("SetWindowRect", width=width, height=HEIGHT)
