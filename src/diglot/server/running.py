"""Starting a server, and stopping it without losing work."""

import asyncio
import logging
import signal
import socket
import tempfile
from contextlib import closing

import uvicorn

from diglot.errors import OptionError
from diglot.server.app import create_app
from diglot.server.service import Service
from diglot.server.settings import MAX_MESSAGE_BYTES, Settings

_log = logging.getLogger("diglot.server")


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C. It takes over the process's signals and temporary folder."""
    with _bind(settings) as listener, closing(Service(settings)) as service:
        tempfile.tempdir = str(service.scratch)  # the system's may be in memory
        config = uvicorn.Config(
            create_app(service),
            log_level="warning",  # below that it logs addresses, whose queries hold keywords and prompts
            log_config=None,
            access_log=False,
            lifespan="off",
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # the answer would wait behind the sound of a stream that is held up
        )
        # Once it has shut down, uvicorn raises the signal again.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, frame: None)
        _Server(config, service).run([listener])


def _bind(settings: Settings) -> socket.socket:
    """Before the models load, so that a port in use fails at once."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in settings.host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise OptionError(
            f"cannot listen on {settings.host}, port {settings.port}: {error.strerror}"
        ) from None
    return listener


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = (sockets or [])[0].getsockname()[:2]
        _log.info("diglot is listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Requests are finished, by uvicorn. It would cut off streams, so they get their last words first."""
        _log.info("finishing the work in hand; another Ctrl-C does not wait for it")
        self._service.stop_taking_work()
        while self._service.streams.taken and not self.force_exit:
            await asyncio.sleep(0.05)
        await super().shutdown(sockets)
