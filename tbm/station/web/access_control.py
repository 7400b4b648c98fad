"""Access control: token authentication, and protection against cross-site requests.

Binding to loopback does not exclude other web sites, since the operator's browser runs on the same machine. Their
requests are rejected by the Origin and Sec-Fetch-Site headers, and DNS rebinding by the Host header.
"""

import base64
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tbm.station.settings import SettingError

MIN_TOKEN_LENGTH = 16
PAGE_PATHS = ("/", "/history", "/part", "/frame", "/trends", "/corrections", "/products", "/docs")

_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; frame-ancestors 'none'"
)
_SECURITY_HEADERS = [
    (b"content-security-policy", _CONTENT_SECURITY_POLICY.encode("ascii")),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_access(host: str, token: str | None) -> None:
    """Raises SettingError if `token` is malformed, or is None while `host` is not a loopback address."""
    hint = 'Set TBM_TOKEN, for example to the output of: python -c "import secrets; print(secrets.token_urlsafe())"'
    if token is None and not is_loopback(host):
        raise SettingError("host", f"{host} lets other machines connect, so it needs a token. {hint}")
    if token is not None and not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},}}", token):
        raise SettingError("token", f"must be at least {MIN_TOKEN_LENGTH} ASCII characters, without spaces. {hint}")


def create_error_response(status_code: int, cause: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """Every failure has the verdict ERROR, so a client that reads nothing else still rejects the part."""
    return JSONResponse({"verdict": "ERROR", "error": cause}, status_code, headers)


class AccessControlMiddleware:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_security_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SECURITY_HEADERS]
            await send(message)

        error_response = self._check_request(scope) if scope["type"] == "http" else None
        await (error_response or self._app)(scope, receive, send_with_security_headers)

    def _check_request(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # With a token any Host is accepted: a browser sends credentials only to the host they were entered for.
        if self._token is None and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return create_error_response(403, "without a token, the station answers only as localhost or 127.0.0.1")
        is_same_origin = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
        is_same_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        is_page_navigation = (
            scope["method"] == "GET" and scope["path"] in PAGE_PATHS and headers.get("sec-fetch-dest") == "document"
        )
        if not (is_same_origin and (is_same_site or is_page_navigation)):
            return create_error_response(403, "requests from other web sites are refused")
        if self._token is not None and not hmac.compare_digest(_parse_token(headers), self._token.encode("ascii")):
            cause = "send `Authorization: Bearer TOKEN`; in a browser, give the token as the password"
            return create_error_response(401, cause, {"WWW-Authenticate": 'Basic realm="tbm station"'})
        return None


def _parse_token(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return b""
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
