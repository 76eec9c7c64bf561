"""photic ui"""

from typing import Annotated

import typer

from photic.cli.console import out
from photic.errors import needs_extra


def ui(
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default="any that is free", help="On 127.0.0.1.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
) -> None:
    """Open a page for enhancing photos and clips, on this computer only."""
    import threading
    import webbrowser

    with needs_extra("ui"):
        from photic.ui.server import Server

    server = Server(port)
    with server.stopping_on_signals():
        out.print(f"Photic is at {server.url}\nPress Ctrl+C to stop it and remove its copies.")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.run()
