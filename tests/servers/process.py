"""A server as a child process that can be stopped, killed, paused and started again."""

import shutil
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self
from urllib.request import urlopen

from tests.servers.ports import LOOPBACK, free_port
from tests.servers.waiting import PATIENCE_SECONDS, wait_until

START_SECONDS = 300  # the first worker of a fresh clone compiles every kernel


def answers(url: str) -> bool:
    try:
        with urlopen(url, timeout=5):
            return True
    except OSError:
        return False


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise FileNotFoundError(f"{name} is not on the PATH; `make test` installs it")


class Server:
    """Keeps its data and its log in `folder`, so that a restart finds both."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = port or free_port()
        self.address = f"{LOOPBACK}:{self.port}"
        self.log = folder / "server.log"
        self.environment: Mapping[str, str] | None = None
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    @property
    def pid(self) -> int:
        return self.process.pid

    def start(self, wait: bool = True) -> Self:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if wait:
            self.wait_until_ready()
        return self

    def wait_until_ready(self) -> None:
        try:
            name = f"{type(self).__name__} at {self.address}"
            wait_until(self._is_running_and_ready, name, START_SECONDS)
        except BaseException as error:
            self.kill()
            error.add_note(self.log.read_text(errors="replace")[-3000:])
            raise

    def _is_running_and_ready(self) -> bool:
        if (status := self.process.poll()) is not None:
            raise RuntimeError(f"{type(self).__name__} exited with status {status}")
        return self.is_ready()

    def wait_for_log(self, words: str) -> None:
        wait_until(lambda: words in self.log.read_text(), f"{words!r} in {self.log}")

    def stop(self) -> int:
        """Asks for an orderly exit, and returns its status."""
        self.process.terminate()
        self.resume()
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def pause(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()
