"""Stand-ins for the models' APIs. Each makes the one call that it is given, then answers with its result."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GREETING = "Hello from the stand-in."


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.headers = [], []
        self.call = self.refusal = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.requests.append(request)
        model.headers.append(str(self.headers))
        if model.refusal:
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": model.refusal}}
            return self._send(400, "application/json", json.dumps(error))
        events = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in model.events(request))
        return self._send(200, "text/event-stream", "".join(events))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Anthropic(Model):
    """The Messages API."""

    preset, key_variable, url_variable = "claude-code", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"

    def will_use(self, tool, arguments):
        self.call = f"mcp__ravi__{tool}", arguments

    def will_run(self, command):
        self.call = "Bash", {"command": command}

    def offered(self):
        return {tool["name"] for request in self.requests for tool in request.get("tools", [])}

    def events(self, request):
        parts = [part for said in request["messages"] for part in said["content"] if isinstance(part, dict)]
        results = [part["content"] for part in parts if part["type"] == "tool_result"]
        if self.call and not results:
            block = {"type": "tool_use", "id": "toolu_1", "name": self.call[0], "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(self.call[1])}, "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta, stop = {"type": "text_delta", "text": str(results or GREETING)}, "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{len(self.requests)}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
        yield {"type": "message_stop"}


class OpenAI(Model):
    """The Responses API. Codex's default model reaches its tools by writing JavaScript for `exec`."""

    preset, key_variable, url_variable = "codex", "OPENAI_API_KEY", "OPENAI_BASE_URL"

    def will_use(self, tool, arguments):
        self.direct = {"namespace": "mcp__ravi", "name": tool, "arguments": json.dumps(arguments)}
        self._will_call(f"mcp__ravi__{tool}", arguments)

    def will_run(self, command):
        self._will_call("exec_command", {"cmd": command})

    def _will_call(self, name, arguments):
        self.call = f"text(await tools.{name}({json.dumps(arguments)}))"

    def offered(self):
        holders = [holder for request in self.requests for holder in (request, *request["input"])]
        groups = [group for holder in holders for group in holder.get("tools", [])]
        return {tool.get("name") or tool["type"] for group in groups for tool in group.get("tools", [group])}

    def events(self, request):
        results = [item["output"] for item in request["input"] if "output" in item]
        if self.call and not results and self.offered() and "exec" not in self.offered():
            item = {"type": "function_call", "call_id": "call_1", **self.direct}
        elif self.call and not results:
            item = {"type": "custom_tool_call", "call_id": "call_1", "name": "exec", "input": self.call}
        else:
            content = [{"type": "output_text", "text": str(results or GREETING)}]
            item = {"type": "message", "role": "assistant", "content": content}
        response = {"id": f"resp_{len(self.requests)}"}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": response}
