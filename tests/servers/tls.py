"""A throwaway certificate authority, and a certificate from it for loopback."""

from pathlib import Path
from typing import NamedTuple

import trustme
from cryptography.hazmat.primitives import serialization as formats

from tests.servers.ports import LOOPBACK


class Certificates(NamedTuple):
    authority: Path
    """What a client must trust."""
    identity: Path
    """A PKCS #8 key and its certificate, in one PEM file."""


def issue_certificates(folder: Path) -> Certificates:
    folder.mkdir(parents=True, exist_ok=True)
    files = Certificates(folder / "authority.pem", folder / "identity.pem")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(files.authority)
    issued = authority.issue_cert(LOOPBACK, "localhost")
    # Kafka reads no other key format than PKCS #8.
    key = formats.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
    )
    files.identity.write_bytes(key + issued.cert_chain_pems[0].bytes())
    return files
