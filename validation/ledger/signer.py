"""What signs: an unlocked RSA key, in memory or on a token, with its certificate chain."""

from collections.abc import Callable
from dataclasses import dataclass

from cryptography import x509

Sign = Callable[[bytes], bytes]  # RSASSA-PKCS1-v1_5 with SHA-256, over the given bytes


@dataclass(frozen=True)
class Signer:
    name: str
    chain: tuple[x509.Certificate, ...]  # the signer's own first, the root last
    sign: Sign
    stamp: Callable[[str], bytes] | None = None  # gets an RFC 3161 token over a SHA-256, given in hex
