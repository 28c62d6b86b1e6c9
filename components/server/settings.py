"""How the server was started, and the secret of the person who started it."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

LOOPBACK = "127.0.0.1"


class SettingError(ValueError):
    """The server cannot start like this. The message names the cause and the remedy."""


def new_secret() -> str:
    return secrets.token_hex(24)


def owner_secret(home: Path) -> str:
    """The secret that lasts across restarts. One that others could have read is replaced.

    Where the home cannot be written, it lasts for this run.
    """
    path, secret = home / "secret", new_secret()
    with suppress(OSError):
        home.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(home / "secret.lock"):
            with suppress(FileNotFoundError):
                is_private = os.name != "posix" or not path.stat().st_mode & 0o077
                if is_private and re.fullmatch(b"[0-9a-f]{48}", kept := path.read_bytes().strip()):
                    return kept.decode()
            with tempfile.NamedTemporaryFile("w", dir=home, delete=False) as file:
                file.write(secret)
            Path(file.name).replace(path)
    return secret


@dataclass(frozen=True)
class Access:
    """Anything but the defaults of the first three serves other people, who need a token."""

    host: str = LOOPBACK
    token: str | None = None
    public_url: str | None = None
    uploads: bool = True
    #: Whether visitors may have other versions of scikit-learn downloaded.
    downloads: bool = False
    #: Whether another page, such as a notebook, may show the board in a frame.
    framed: bool = False
    #: Without a token, this shows that a browser is the owner's.
    secret: str = field(default_factory=new_secret)

    def __post_init__(self) -> None:
        if self.token is not None and not self.token.strip():
            raise SettingError("The token is empty. Give one, or leave it out.")
        if self.public_url is not None and not re.fullmatch(
            r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?(/[\w~-][\w.~-]*)*/?",
            self.public_url,
            re.ASCII | re.IGNORECASE,
        ):
            raise SettingError("The public URL must look like https://school.example/whyboard/.")
        if self.token is None and (self.host != LOOPBACK or self.public_url):
            object.__setattr__(self, "token", secrets.token_urlsafe(16))

    @property
    def shared(self) -> bool:
        return self.token is not None

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url or "").path.rstrip("/") + "/"
