"""A real `deciban run` that starts in a fraction of a second, with a saboteur inside."""

import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from pipeline.commands.main import main
from tests.faults import saboteur
from tests.seeded import seed_keys
from tests.servers import Worker, wait_until
from tests.servers.worker import DECIBAN

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.faults.warm"])


class ForkedWorker(Worker):
    """Workers whose folders have the same parent share the traps that are set there."""

    def start(self, wait=True):
        self.log.touch()
        self.process = _Process(target=_run, args=(self.environment, self.log), daemon=True)
        self.process.start()
        if wait:
            self.wait_until_ready()
        return self

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def page(self, path):
        try:
            with urlopen(f"http://{self.address}{path}", timeout=30) as response:
                return response.read().decode()
        except HTTPError as response:
            return response.read().decode()
        except OSError:
            return ""

    def wait_for_complaint(self, words):
        wait_until(lambda: words in self.page("/readyz"), f"the worker to say {words!r}")

    def attempt(self, *arguments):
        """Runs another command, which may fail, with this worker's settings."""
        command = [*DECIBAN, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)


class _Process(_forks.Process):
    """With the names that `Popen` has."""

    def poll(self):
        return self.exitcode

    def wait(self, seconds=None):
        self.join(seconds)
        return self.exitcode

    def send_signal(self, number):
        if self.is_alive():
            os.kill(self.pid, number)


def _run(environment: dict[str, str], log: Path) -> None:
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as opened:
        for stream in (1, 2):
            os.dup2(opened.fileno(), stream)
    seed_keys()
    saboteur.install(log.parent)
    sys.argv = ["deciban", "run"]
    main()
