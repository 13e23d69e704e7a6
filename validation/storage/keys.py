"""Private keys: made, kept and unlocked on their owner's machine only."""

import hashlib
import secrets
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from pydantic import Field, TypeAdapter, ValidationError

from validation.ledger import certificates
from validation.ledger.transaction import Key
from validation.readers.userfile import decoded
from validation.schema.base import Model, canonical
from validation.schema.errors import InputError
from validation.storage.disk import replace_file
from validation.storage.home import home

BITS = 3072
MIN_PASSPHRASE = 8
_ONE_LOGIN = threading.Lock()  # a token's login belongs to the whole process


class WrongPassphraseError(InputError):
    pass


def generate() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, BITS)


def in_memory(private: rsa.RSAPrivateKey, chain: tuple[str, ...] = ()) -> Key:
    return Key(
        certificates.encode_key(private.public_key()),
        lambda data: private.sign(data, certificates.PADDING, certificates.HASH),
        chain,
    )


def _stretched(passphrase: str, salt: str) -> bytes:
    """PKCS#8's own key derivation is too quick to slow a guesser."""
    typed = unicodedata.normalize("NFKC", passphrase).encode()
    return hashlib.scrypt(typed, salt=salt.encode(), n=2**16, r=8, p=2, maxmem=2**27).hex().encode()


class OwnKey(Model):
    """A key that this tool made: PKCS#8, encrypted under the scrypt of a passphrase."""

    type: Literal["scrypt-pkcs8"] = "scrypt-pkcs8"
    salt: str
    pem: str

    @classmethod
    def lock(cls, private: rsa.RSAPrivateKey, passphrase: str) -> "OwnKey":
        if len(passphrase) < MIN_PASSPHRASE:
            raise InputError(f"The passphrase is too short. Use at least {MIN_PASSPHRASE} characters.")
        salt = secrets.token_hex(16)
        encryption = serialization.BestAvailableEncryption(_stretched(passphrase, salt))
        pem = private.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
        return cls(salt=salt, pem=pem.decode())

    def private(self, passphrase: str) -> rsa.RSAPrivateKey:
        try:
            key = serialization.load_pem_private_key(
                self.pem.encode(), _stretched(passphrase, self.salt), unsafe_skip_rsa_key_validation=True
            )
        except (ValueError, TypeError) as cause:
            raise WrongPassphraseError(
                "The passphrase is wrong. Try again or, if it is lost, enrol a new key: "
                "`qualify people enrol`."
            ) from cause
        assert isinstance(key, rsa.RSAPrivateKey)
        return key

    def unlock(self, passphrase: str) -> Key:
        return in_memory(self.private(passphrase))


class Pkcs12Key(Model):
    """A site's key file. It stays where it is."""

    type: Literal["pkcs12"] = "pkcs12"
    path: Path
    issuers: Path | None = None

    def unlock(self, passphrase: str) -> Key:
        from cryptography.hazmat.primitives.serialization import pkcs12

        if not passphrase:
            raise WrongPassphraseError("A signature needs a secret. Protect the file with a passphrase.")
        try:
            private, own, others = pkcs12.load_key_and_certificates(
                self.path.read_bytes(), passphrase.encode()
            )
        except OSError as cause:
            raise InputError(f"Cannot read {self.path}: {cause.strerror}. Check the path.") from cause
        except ValueError as cause:
            raise WrongPassphraseError(
                f"The passphrase is wrong, or {self.path} is not PKCS#12. Check both."
            ) from cause
        if not isinstance(private, rsa.RSAPrivateKey):
            raise InputError(
                f"{self.path} holds no RSA key. Ask your PKI for one: Office reads no other kind."
            )
        public = certificates.encode_key(private.public_key())
        return in_memory(private, _site_chain(public, [*filter(None, [own]), *others], self.issuers))


class TokenKey(Model):
    """A key that never leaves a PKCS#11 token. The passphrase is the token's PIN."""

    type: Literal["pkcs11"] = "pkcs11"
    module: Path
    token: str
    label: str | None = None
    issuers: Path | None = None

    @contextmanager
    def _private(self, pin: str) -> Iterator[Any]:
        """Logs in for one use, so that the next must give the PIN too."""
        import pkcs11

        try:
            with _ONE_LOGIN, ExitStack() as on_failure:
                library = pkcs11.lib(str(self.module))
                # That ends the session of a refused login, and finds a token that is plugged in again.
                on_failure.callback(library.finalize)
                with library.get_token(token_label=self.token).open(user_pin=pin) as session:
                    yield session.get_key(pkcs11.ObjectClass.PRIVATE_KEY, pkcs11.KeyType.RSA, self.label)
                on_failure.pop_all()
        except (pkcs11.PinIncorrect, pkcs11.PinLenRange, pkcs11.PinInvalid) as cause:
            raise WrongPassphraseError(
                "The token's PIN is wrong. Check it before you try again: a token locks after a few."
            ) from cause
        except (pkcs11.PinLocked, pkcs11.PinExpired) as cause:
            raise WrongPassphraseError(
                "The token's PIN is locked or has expired. Set a new one with the token's own tools."
            ) from cause
        except RuntimeError as cause:  # which all of the library's errors are
            raise InputError(
                f"Cannot use an RSA key on the token '{self.token}' through {self.module} "
                f"({type(cause).__name__}). Plug the token in, and check --pkcs11, --token and --key-label."
            ) from cause

    def unlock(self, passphrase: str) -> Key:
        from pkcs11 import Attribute, AttributeTypeInvalid, Mechanism, ObjectClass

        with self._private(passphrase) as private:
            numbers = (
                int.from_bytes(private[part]) for part in (Attribute.PUBLIC_EXPONENT, Attribute.MODULUS)
            )
            public = certificates.encode_key(rsa.RSAPublicNumbers(*numbers).public_key())
            stored = list(private.session.get_objects({Attribute.CLASS: ObjectClass.CERTIFICATE}))
            candidates = [x509.load_der_x509_certificate(item[Attribute.VALUE]) for item in stored]
            again = None  # a PIV card's signature key wants the PIN once more, within each signature
            with suppress(AttributeTypeInvalid):  # not every token has the attribute
                again = passphrase if private[Attribute.ALWAYS_AUTHENTICATE] else None

        def sign(data: bytes) -> bytes:
            with self._private(passphrase) as private:
                return bytes(private.sign(data, mechanism=Mechanism.SHA256_RSA_PKCS, pin=again))

        return Key(public, sign, _site_chain(public, candidates, self.issuers))


def _site_chain(public: str, candidates: Sequence[x509.Certificate], issuers: Path | None) -> tuple[str, ...]:
    """From the key's certificate up to a root. A key with no certificate, or a self-signed one, has none."""
    pool = [*candidates, *(certificates.read_certificates(issuers) if issuers else ())]
    chain = [c for c in pool if c.public_key() == certificates.decode_key(public)][:1]
    while chain and chain[-1].issuer != chain[-1].subject:
        issuer = next((c for c in pool if c.subject == chain[-1].issuer and c not in chain), None)
        if issuer is None:
            raise InputError(
                f"The certificate of {chain[-1].issuer.rfc4514_string()} is missing. "
                "Give the issuers, up to the root, with --issuers FILE."
            )
        chain.append(issuer)
    return tuple(map(certificates.encode, chain)) if len(chain) > 1 else ()


StoredKey = OwnKey | Pkcs12Key | TokenKey


def key_path(public: str) -> Path:
    return home() / "keys" / f"{certificates.key_id(public)}.json"


def save(path: Path, stored: StoredKey) -> None:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(path, canonical(stored), private=True)


def load(path: Path) -> StoredKey:
    try:
        schema: TypeAdapter[StoredKey] = TypeAdapter(Annotated[StoredKey, Field(discriminator="type")])
        return schema.validate_json(decoded(path.read_bytes(), path))
    except OSError as cause:
        raise InputError(f"Cannot read the key {path}: {cause.strerror}. Check the path.") from cause
    except ValidationError as cause:
        raise InputError(
            f"{path} is not a key file. Restore it from a backup, or enrol a new key."
        ) from cause
