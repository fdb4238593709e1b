"""A server as a child process that can be stopped, killed, paused and started again."""

import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self, TypeVar
from urllib.request import urlopen

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 120  # generous: a busy machine must not fail a test
START_SECONDS = 600  # the first worker of a fresh clone compiles every kernel

T = TypeVar("T")


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition: Callable[[], T], what: str, seconds: float = PATIENCE_SECONDS) -> T:
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)
    return result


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
