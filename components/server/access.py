"""Who may reach the server, and as whom."""

import hashlib
import hmac
import html
import ipaddress
import logging
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn
from urllib.parse import parse_qsl, urlencode, urlsplit

import flask
from werkzeug.http import parse_cookie
from werkzeug.wrappers import Response

from .settings import LOOPBACK, Access, new_secret

_OWN_NAMES = (LOOPBACK, "localhost")
_FORWARDING = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_VISITOR, _FRAMED = "whyboard_visitor", "whyboard_framed"
_COOKIE_SECONDS = 365 * 86_400
_SWITCH = """<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Whyboard</title>
<body style="max-width: 34em; margin: 15vh auto; font: 18px/1.5 system-ui, sans-serif">
<p>This personal link leads to other uploads than those of this browser. Whoever else has the link
will see what you upload there.</p>
<p>To find this browser's uploads again, first keep <a href="{own}">its own personal link</a>.</p>
<p><a href="{onward}">Go on to the other uploads</a></p>"""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Caller:
    #: A name for the browser that gives its cookies away to nobody.
    name: str
    #: Whether it has shown the token or, without one, the owner's secret.
    admitted: bool
    #: Stands for its network address.
    address: str = ""
    #: For a visitor, the link that makes any browser this one.
    personal_link: str = ""


class AccessGuard:
    """Checks each request, and leaves its `Caller` in `flask.g.caller`.

    A browser holds two cookies: a random name, which outlives the token and so keeps its uploads
    its own, and a pass, which is that name signed with the token or the secret.
    """

    def __init__(self, access: Access, port: int = 0) -> None:
        self._access, self._public = access, urlsplit((access.public_url or "").lower())
        self.prefix, self._key = access.prefix, access.token or access.secret
        #: What the printed link holds. A notebook is saved with its link, and may be passed on.
        self.token = new_secret() if access.framed and not access.shared else self._key
        self._single_use: set[str] = set()
        # Cookies ignore ports. Another Whyboard has another token, and a home keeps its secret.
        self._pass = f"whyboard_pass_{port if access.shared else _hashed(self._key)[:8]}"
        #: Whether the browser of this name has stored anything.
        self.has_stored: Callable[[str], bool] = lambda name: False

    def single_use_token(self) -> str:
        """For a browser's command line, which every user of the machine can read."""
        self._single_use.add(token := new_secret())
        return token

    def admits(self, cookie_header: str, authorization: str) -> bool:
        cookies = parse_cookie(cookie_header)
        if self._is_signed(f"{cookies.get(_VISITOR)}.{cookies.get(self._pass)}"):
            return True
        framed = cookies.get(_FRAMED, "")
        if self._is_signed(framed) and _VISITOR not in cookies:
            return True
        return not self._access.shared and self._is_token(authorization.removeprefix("Bearer "))

    def before(self) -> Response | None:
        request, shared = flask.request, self._access.shared
        self._check_source(request)
        bearer = request.headers.get("Authorization", "")
        admitted = self.admits(request.headers.get("Cookie", ""), bearer)
        known = request.cookies.get(_VISITOR) or request.cookies.get(_FRAMED, "").partition(".")[0]
        flask.g.visitor = visitor = known if _is_name(known) else secrets.token_hex(16)
        personal = self._personal_link(visitor) if shared else ""
        flask.g.caller = Caller(_hashed(visitor), admitted, _network(request.remote_addr), personal)
        token = request.args.get("token", bearer.removeprefix("Bearer "))
        if request.endpoint == "health" and (self._is_token(token) or not shared):
            return None
        if request.method in ("GET", "HEAD"):
            if shared and _is_name(request.args.get("visitor", "").partition(".")[0]):
                return self._welcome_back(request.args["visitor"], visitor)
            if "token" in request.args and (self._is_token(token) or self._use_up(token)):
                return self._admit(visitor)
        if shared and not admitted:
            _refuse(401, "no token", "Open the whole link that you were given, with its token.")
        return None

    def after(self, response: flask.Response) -> flask.Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if not self._access.framed:
            response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
        # No proxy may hand one visitor's answer to another.
        response.cache_control.public, response.cache_control.private = False, True
        # Without the secret, a browser still needs a name for its observations on the examples.
        is_guest = "caller" in flask.g and not (flask.g.caller.admitted or self._access.shared)
        if is_guest and flask.request.method == "POST" and _VISITOR not in flask.request.cookies:
            self._set_cookie(response, _VISITOR, flask.g.visitor)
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
        return hmac.new(_bytes(self._key), _bytes(visitor), "sha256").hexdigest()

    def _is_signed(self, name_and_pass: str) -> bool:
        visitor, _, signature = name_and_pass.partition(".")
        return _is_name(visitor) and _same(signature, self._signed(visitor))

    def _is_token(self, given: str) -> bool:
        return _same(given, self._key) or _same(given, self.token)

    def _use_up(self, token: str) -> bool:
        with suppress(KeyError):
            self._single_use.remove(token)
            return True
        return False

    def _personal_link(self, visitor: str) -> str:
        base = self._access.public_url or flask.request.host_url
        return f"{base.rstrip('/')}/?visitor={visitor}.{self._signed(visitor)}"

    def _welcome_back(self, given: str, present: str) -> Response:
        """A personal link. Under another token it gives the name alone, and no pass."""
        visitor, consent = given.partition(".")[0], self._signed(f"{present} leaves")
        stays = visitor == present or not self.has_stored(_hashed(present))
        if not stays and not _same(flask.request.args.get("switch", ""), consent):
            links = {
                "own": self._personal_link(present)
                if flask.g.caller.admitted
                else f"?visitor={present}",
                "onward": "?" + urlencode({"visitor": given, "switch": consent}),
            }
            return flask.Response(_SWITCH.format(**{k: html.escape(v) for k, v in links.items()}))
        return self._admit(visitor, self._is_signed(given) or flask.g.caller.admitted)

    def _admit(self, visitor: str, with_pass: bool = True) -> Response:
        """Swap what the link holds for cookies, and take it out of the address."""
        request = flask.request
        if request.cookies.get(_VISITOR) != visitor:
            log.info("A new browser has joined")
        given = parse_qsl(request.query_string.decode(errors="replace"), keep_blank_values=True)
        kept = [pair for pair in given if pair[0] not in ("token", "visitor", "switch")]
        path, query = "/" + request.path.lstrip("/\\\t\r\n"), urlencode(kept, safe=",:")
        response = flask.redirect(f"{path}?{query}" if query else path, 303)
        self._set_cookie(response, _VISITOR, visitor)
        if with_pass:
            self._set_cookie(response, self._pass, self._signed(visitor))
        if with_pass and self._access.framed:
            # A frame on another site gets only a cookie of this kind.
            value = f"{visitor}.{self._signed(visitor)}"
            response.set_cookie(_FRAMED, value, httponly=True, samesite="None", partitioned=True)
        return response

    def _set_cookie(self, response: Response, name: str, value: str) -> None:
        response.set_cookie(
            name,
            value,
            _COOKIE_SECONDS,
            path=self._access.prefix,
            secure=self._public.scheme == "https",
            httponly=True,
            samesite="Lax",
        )


def _is_name(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{32}", text))


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _network(address: str | None) -> str:
    """One machine may have a whole /64 of IPv6 addresses."""
    found = ipaddress.ip_address(address or LOOPBACK)
    found = getattr(found, "ipv4_mapped", None) or found
    return _hashed((found.packed[:8]).hex())[:6]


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
