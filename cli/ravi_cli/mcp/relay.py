"""MCP's stdio transport: a message a line, each request on its own thread, every failure a JSON-RPC error."""

import json
import threading
from contextlib import suppress
from typing import BinaryIO

from ravi_cli.errors import Json, ReplyLost, as_cli_error
from ravi_cli.mcp.endpoint import Endpoint, object_at

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_INTERNAL_ERROR = -32603
_MAY_HAVE_RUN = "The tool may have run. If it sends mail, check Sent before repeating it."


class Relay:
    """Passes each message from stdin to the Console on a thread of its own, and writes the replies to `output`."""

    def __init__(self, endpoint: Endpoint, output: BinaryIO) -> None:
        self._endpoint = endpoint
        self._output = output
        self._writing = threading.Lock()
        self._changed = threading.Condition()
        self._awaited: dict[threading.Thread, str | int | None] = {}  # Each thread's request id.
        self._output_failure: OSError | None = None

    def run(self, lines: BinaryIO) -> None:
        """Relay until the input ends and every request that was not cancelled has its reply."""
        for line in lines:
            if line.strip():
                self._receive(line)
            if self._output_failure:
                break
        with self._changed:
            self._changed.wait_for(lambda: not self._awaited)
        if self._output_failure:
            raise BrokenPipeError from self._output_failure

    def _receive(self, line: bytes) -> None:
        """Handle one line of input: relay it, cancel a request, or answer that it is invalid."""
        try:
            message = json.loads(line.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            self._write(None, _error(_PARSE_ERROR, "Each line must be JSON, in UTF-8."))
            return
        if not isinstance(message, dict):
            self._write(None, _error(_INVALID_REQUEST, "Each line must be one JSON-RPC message."))
        elif "id" in message and type(message["id"]) not in (str, int):
            self._write(None, _error(_INVALID_REQUEST, "An id must be a string or an integer."))
        elif message.get("method") == "notifications/cancelled":
            self._cancel(object_at(message, "params").get("requestId"))
        elif isinstance(message.get("method"), str):
            self._start(message)
        elif "result" not in message and "error" not in message:  # The Console awaits no replies.
            self._write(message.get("id"), _error(_INVALID_REQUEST, "A request must name its method."))

    def _start(self, message: Json) -> None:
        thread = threading.Thread(target=self._relay, args=[message], daemon=True)
        with self._changed:
            self._awaited[thread] = message.get("id")
        thread.start()
        if message["method"] == "initialize":  # Its reply decides the headers of whatever follows.
            thread.join()

    def _cancel(self, request_id: object) -> None:
        """Stop waiting for a request, so that its reply is dropped. The Console may still run it."""
        with self._changed:
            self._awaited = {thread: id_ for thread, id_ in self._awaited.items() if id_ != request_id}

    def _relay(self, message: Json) -> None:
        thread = threading.current_thread()
        try:
            answer = self._answer(message)
            if answer is not None and "id" in message and thread in self._awaited:
                self._write(message["id"], answer)
        finally:
            with self._changed, suppress(KeyError):
                del self._awaited[thread]
                self._changed.notify()

    def _answer(self, message: Json) -> Json | None:
        """Return the Console's reply to a message, or a JSON-RPC error for any failure."""
        try:
            return self._endpoint.post(message)
        except Exception as failure:
            error = as_cli_error(failure)
            in_doubt = isinstance(error, ReplyLost) or error.code == "INTERNAL_ERROR"
            if in_doubt and message["method"] == "tools/call":
                error.hint, error.retryable = _MAY_HAVE_RUN, False
            text = f"{error.message} {error.hint}" if error.hint else error.message
            return _error(_INTERNAL_ERROR, text, data=error.as_json())

    def _write(self, request_id: str | int | None, answer: Json) -> None:
        # Set the id here: an error from before the Console parsed the request has none.
        line = json.dumps({**answer, "jsonrpc": "2.0", "id": request_id}, separators=(",", ":"))
        with self._writing:
            try:
                self._output.write(line.encode("ascii") + b"\n")
                self._output.flush()
            except OSError as error:
                self._output_failure = error


def _error(code: int, message: str, **more: Json) -> Json:
    return {"error": {"code": code, "message": message, **more}}
