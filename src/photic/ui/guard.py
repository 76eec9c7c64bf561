"""Keeping other web sites away from the page, and the page away from them."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # No copy of the user's pictures stays behind in the browser's cache.
    "Cache-Control": "no-store",
}


class OwnPageOnly:
    """Answers only requests that name this computer and come from the page itself."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = PlainTextResponse("Photic answers only its own page, at 127.0.0.1.", 403)
        await (self._app if _is_own(scope) else refusal)(scope, receive, send_guarded)


def _is_own(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    # A site can point a name of its own at 127.0.0.1, but the browser then sends that name.
    # Any port will do, as an SSH tunnel may change it.
    host = headers.get("host", "")
    if host.partition(":")[0] not in _OWN_NAMES:
        return False
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    # A link from elsewhere may open the page, which shows nothing of the user's.
    return scope["path"] == "/" or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
