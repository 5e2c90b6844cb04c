"""Access control: only the page itself, in a browser that was given the key, gets an answer.

Controls read local files and download models, and any site that is open in the same browser can
send requests to loopback. Gradio does not prevent that: it trusts every port of localhost, answers
under any host name, and has routes that serve, accept and proxy files. This middleware refuses all
of those. The key in the printed address keeps out other accounts on the same machine.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port is allowed, as an SSH tunnel may change it. Other host names would allow DNS rebinding.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
ROUTES = re.compile(
    r"/(config|theme\.css|favicon\.ico)?"
    r"|/(assets|static)(/\w[\w.-]*)+"  # Gradio's own scripts and fonts
    r"|/gradio_api/(queue/join|queue/data|app_id|heartbeat/\w+)"
)
# Gradio needs inline scripts and `eval`. Nothing may be loaded from another host.
POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "base-uri 'self'; form-action 'none'; frame-ancestors 'none'"
)
REFUSAL = "Paste the address that `ctrlgen play` printed. It holds a key that is new at each start."


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self.key = app, secrets.token_urlsafe()
        self._cookie = f"ctrlgen-{secrets.token_hex(4)}"  # unique, as all ports share cookies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        answer = self._app if scope["type"] == "lifespan" else self._answer(scope)
        await answer(scope, receive, send_with_policy)

    def _answer(self, scope: Scope) -> ASGIApp:
        request = HTTPConnection(scope)
        key = request.query_params.get("key") or request.cookies.get(self._cookie, "")
        has_key = secrets.compare_digest(key.encode(), self.key.encode())
        if not (has_key and _is_own(request.headers)):
            return PlainTextResponse(REFUSAL, 403)
        if "key" in request.query_params:
            welcome = RedirectResponse("/")
            welcome.set_cookie(self._cookie, key, httponly=True, samesite="strict")
            return welcome
        if not ROUTES.fullmatch(scope["path"]):
            return PlainTextResponse("Not found.", 404)
        return self._app


def _is_own(headers: Headers) -> bool:
    """Whether a request comes from this page, from the address bar, or from outside a browser."""
    host = headers.get("host", "")
    return (
        bool(OWN_HOST.fullmatch(host))
        and headers.get("origin") in (None, f"http://{host}")
        and headers.get("sec-fetch-site") in (None, "none", "same-origin")
    )
