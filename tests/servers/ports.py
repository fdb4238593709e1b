"""Ports that stay a server's own while it starts, and while it is down."""

import socket
from contextlib import suppress

LOOPBACK = "127.0.0.1"
# Below those that the system gives to outgoing connections, any of which could take a port.
PORTS = range(20_000, 32_000)

_claims: list[socket.socket] = []


def free_port() -> int:
    """Holding the UDP port of the same number keeps other test processes from choosing it."""
    for port in PORTS:
        claim = socket.socket(type=socket.SOCK_DGRAM)
        with suppress(OSError):
            claim.bind((LOOPBACK, port))
            socket.create_server((LOOPBACK, port)).close()
            _claims.append(claim)
            return port
        claim.close()
    raise RuntimeError(f"no port from {PORTS.start} to {PORTS.stop} is free")
