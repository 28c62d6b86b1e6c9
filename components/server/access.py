"""Who may reach the server, and as whom."""

import hashlib
import hmac
import logging
import re
import secrets
from dataclasses import dataclass
from typing import NoReturn
from urllib.parse import parse_qsl, urlencode, urlsplit

import flask
from werkzeug.http import parse_cookie
from werkzeug.wrappers import Response

LOOPBACK = "127.0.0.1"
_OWN_NAMES = (LOOPBACK, "localhost")
_FORWARDING = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_VISITOR = "whyboard_visitor"
_COOKIE_SECONDS = 365 * 86_400

log = logging.getLogger(__name__)


class SettingError(ValueError):
    """The server cannot start like this. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Access:
    """How the server was started. Anything but the defaults of the first three needs a token."""

    host: str = LOOPBACK
    token: str | None = None
    public_url: str | None = None
    uploads: bool = True
    #: Whether visitors may have other versions of scikit-learn downloaded.
    downloads: bool = False
    #: Whether another page, such as a notebook, may show the board in a frame.
    framed: bool = False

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


class AccessGuard:
    """Checks each request, and leaves the browser's own name in `flask.g.owner`.

    A browser holds two cookies: a random name, which outlives the token and so keeps its uploads
    its own, and that name signed with the token.
    """

    def __init__(self, access: Access, port: int = 0) -> None:
        self._access, self._public = access, urlsplit((access.public_url or "").lower())
        self.prefix = access.prefix
        # Cookies ignore ports, and another Whyboard on this machine has another token.
        self._pass = f"whyboard_pass_{port}"

    def owner(self, cookie_header: str) -> str | None:
        """A name for the browser that gives its cookies away to nobody; None if it has no pass."""
        if not self._access.shared:
            return ""
        cookies = parse_cookie(cookie_header)
        visitor = cookies.get(_VISITOR, "")
        if not _same(cookies.get(self._pass, ""), self._signed(visitor)):
            return None
        return hashlib.sha256(visitor.encode()).hexdigest()[:24]

    def before(self) -> Response | None:
        request = flask.request
        self._check_source(request)
        flask.g.owner = self.owner(request.headers.get("Cookie", ""))
        if self._access.token is None:
            return None
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if _same(request.args.get("token", bearer), self._access.token):
            if request.endpoint == "health":
                return None
            if request.method in ("GET", "HEAD") and "token" in request.args:
                return self._admit(request)
        if flask.g.owner is None:
            _refuse(401, "no token", "Open the whole link that you were given, with its token.")
        return None

    def after(self, response: flask.Response) -> flask.Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if not self._access.framed:
            response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
        # No proxy may hand one visitor's answer to another.
        response.cache_control.public, response.cache_control.private = False, True
        return response

    def _check_source(self, request: flask.Request) -> None:
        access, headers = self._access, request.headers
        if not access.public_url and any(n.lower().startswith(_FORWARDING) for n, _ in headers):
            _refuse(400, "a proxy", "This came through a proxy. Start Whyboard with --public-url.")
        # A web page that points its own name at this machine must not be able to read the data.
        # On a network, the machine goes by names that it cannot know, and the token does this job.
        name = re.sub(r":\d+$", "", request.host.lower()).strip("[]")
        known = name in (*_OWN_NAMES, access.host, self._public.hostname)
        if not known and (access.host == LOOPBACK or access.public_url):
            _refuse(400, "a foreign host", "Whyboard does not answer to this host name.")
        origin = headers.get("Origin")
        sites = [_site(f"{request.scheme}://{request.host}"), _site(self._public.geturl())]
        foreign = origin is not None and _site(origin) not in filter(None, sites)
        foreign |= headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        following_a_link = request.method == "GET" and headers.get("Sec-Fetch-Mode") == "navigate"
        if foreign and not following_a_link:
            _refuse(403, "another site", "Other sites cannot use Whyboard.")

    def _signed(self, visitor: str) -> str:
        return hmac.new(_bytes(self._access.token or ""), _bytes(visitor), "sha256").hexdigest()

    def _admit(self, request: flask.Request) -> Response:
        """Swap the token for cookies, and take it out of the address."""
        visitor = request.cookies.get(_VISITOR, "")
        if not re.fullmatch("[0-9a-f]{32}", visitor):
            visitor = secrets.token_hex(16)
            log.info("A new browser has joined")
        given = parse_qsl(request.query_string.decode(errors="replace"), keep_blank_values=True)
        query = urlencode([pair for pair in given if pair[0] != "token"], safe=",:")
        path = "/" + request.path.lstrip("/\\\t\r\n")
        response = flask.redirect(f"{path}?{query}" if query else path, 303)
        for name, value in (_VISITOR, visitor), (self._pass, self._signed(visitor)):
            response.set_cookie(
                name,
                value,
                _COOKIE_SECONDS,
                path=self._access.prefix,
                secure=self._public.scheme == "https",
                httponly=True,
                samesite="Lax",
            )
        return response


def _site(url: str) -> str:
    """The scheme, host and port, as browsers write them in `Origin`."""
    found = re.match(r"https?://[^/]+", url.lower())
    return re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", found[0]) if found else ""


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(secret))


def _refuse(status: int, reason: str, message: str) -> NoReturn:
    log.info("Refused a request: %s", reason)
    flask.abort(flask.Response(message, status, mimetype="text/plain"))
