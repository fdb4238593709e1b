"""Redis and Sentinel, from the `redis-server` on the PATH."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import redis

from tests.servers.ports import LOOPBACK
from tests.servers.process import Server, program
from tests.servers.tls import Certificates
from tests.servers.waiting import wait_until


class Redis(Server):
    """Persistent and non-evicting, unless `settings` (lines of redis.conf) say otherwise.

    A `password` alone is the default user's. With a `user` too, only that ACL user gets in, and
    has the rights in `acl`.
    """

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        tls: Certificates | None = None,
        password: str | None = None,
        user: str | None = None,
        acl: str = "~* &* +@all",
        replica_of: "Redis | None" = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(folder, port)
        self.password = password
        self.url = f"redis://{self.address}/0"
        lines = [f"bind {LOOPBACK}", f"port {self.port}", *self._role()]
        if tls:
            self.url = f"rediss://{self.address}/0?ssl_ca_certs={tls.authority}"
            lines += ["port 0", f"tls-port {self.port}", "tls-auth-clients no"]
            lines += [f"tls-cert-file {tls.identity}", f"tls-key-file {tls.identity}"]
            lines += [f"tls-ca-cert-file {tls.authority}", "tls-replication yes"]
        if password:
            self.url = self.url.replace("//", f"//{user or ''}:{quote(password, safe='')}@", 1)
            if user:
                lines += ["user default off", f'user {user} on ">{password}" {acl}']
            else:
                lines += [f'requirepass "{password}"', f'masterauth "{password}"']
        if replica_of:
            lines.append(f"replicaof {LOOPBACK} {replica_of.port}")
        lines += [f"{key} {value}" for key, value in (settings or {}).items()]
        (folder / "redis.conf").write_text("\n".join(lines) + "\n")

    def _role(self) -> list[str]:
        return [
            "appendonly yes",
            "aof-use-rdb-preamble no",
            'save ""',
            "repl-diskless-sync-delay 0",
        ]

    def command(self) -> list[str]:
        return [program("redis-server"), "./redis.conf"]

    def client(self) -> redis.Redis:
        return redis.Redis.from_url(self.url)

    def is_ready(self) -> bool:
        try:
            with self.client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class Sentinel(Redis):
    """Watches `primary` under the name `service`, and alone promotes a replica within seconds."""

    def __init__(self, folder: Path, primary: Redis, service: str = "primary") -> None:
        self.primary = primary
        self.service = service
        super().__init__(folder)

    def _role(self) -> list[str]:
        lines = [
            f"sentinel monitor {self.service} {LOOPBACK} {self.primary.port} 1",
            f"sentinel down-after-milliseconds {self.service} 3000",
            f"sentinel failover-timeout {self.service} 5000",
        ]
        if self.primary.password:
            lines.append(f'sentinel auth-pass {self.service} "{self.primary.password}"')
        return lines

    def command(self) -> list[str]:
        return [*super().command(), "--sentinel"]

    def primary_port(self) -> int:
        with self.client() as client:
            return client.sentinel_master(self.service)["port"]

    def wait_for_replica(self) -> None:
        """A failover needs a replica that Sentinel has seen in step with the primary."""

        def in_step() -> bool:
            with self.client() as client:
                replicas = client.sentinel_slaves(self.service)
            return any(replica["master-link-status"] == "ok" for replica in replicas)

        wait_until(in_step, "Sentinel to find a replica")
