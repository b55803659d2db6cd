"""Every failure, in the shape that OpenAI's clients expect."""

import errno
import logging
import traceback
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from diglot.errors import AudioError, DiglotError, ModelError
from diglot.pipeline.sharing import Cancelled

RETRY_AFTER_S = 5

_log = logging.getLogger("diglot.server")


class ErrorDetail(BaseModel):
    message: str
    type: str
    param: str | None
    code: str | None


class ErrorBody(BaseModel):
    error: ErrorDetail


class ApiError(Exception):
    def __init__(self, status: int, code: str | None, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = "rate_limit_error" if self.status == 429 else kind
        message = str(self).encode(errors="replace").decode()
        return ErrorBody(
            error=ErrorDetail(message=message, type=kind, param=self.param, code=self.code)
        ).model_dump()

    def response(self) -> JSONResponse:
        headers = {"Retry-After": str(RETRY_AFTER_S)} if self.status in (429, 503) else {}
        if self.status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        return JSONResponse(self.body(), self.status, headers)


def invalid(message: str, param: str | None = None) -> ApiError:
    return ApiError(400, "invalid_value", message, param)


def explain(error: Exception) -> ApiError:
    """What to tell the client. A fault of the server's own is logged."""
    match error:
        case ApiError():
            return error
        case AudioError():
            return ApiError(400, "invalid_audio", str(error).replace("--raw-format ", "raw_format="), "file")
        case DiglotError() if not isinstance(error, ModelError):
            return invalid(str(error))
        case ValidationError() | RequestValidationError():
            first = error.errors()[0]
            names = [part for part in first["loc"] if isinstance(part, str) and part not in ("body", "query")]
            param = names[0] if names else None
            return invalid(f"{param or 'the request'}: {first['msg']}", param)
        case HTTPException():
            return ApiError(error.status_code, None, error.detail)
        case Cancelled() | ClientDisconnect():
            return ApiError(499, "cancelled", "the work was cancelled")
        case OSError(errno=errno.ENOSPC):
            return ApiError(507, "disk_full", "the server's disk is full")
    # Not the message, which may quote a transcript.
    _log.error("%s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return ApiError(500, None, "the server failed; its log says where")
