"""A model on loopback that gives scripted replies, over OpenAI's chat and Responses APIs and Gemini's."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SCRIPT = []  # each reply is a text, (tool, arguments), or a list of those
_ids = itertools.count(1)


def _apart(reply):
    parts = reply if isinstance(reply, list) else [reply]
    text = "".join(each for each in parts if isinstance(each, str))
    return text, [each for each in parts if isinstance(each, tuple)]


def _function(name, arguments):
    return {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}


def _chat(reply, number, request):
    text, calls = _apart(reply)
    message = {"role": "assistant", "content": text or None}
    if calls:
        message["tool_calls"] = [
            {"index": place, "id": f"call_{number}_{place}", "type": "function", "function": _function(*call)}
            for place, call in enumerate(calls)
        ]
    end = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    head = {"id": f"chat_{number}", "created": 1, "model": "gpt-4o-mini", "object": "chat.completion"}
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}}
    if not request.get("stream"):
        return head | usage | {"choices": [end | {"message": message}]}
    head["object"] = "chat.completion.chunk"
    deltas = [message] if calls else [message | {"content": text[:5]}, {"content": text[5:]}]
    choices = [*({"index": 0, "delta": delta} for delta in deltas), end | {"delta": {}}]
    return [*(head | {"choices": [choice]} for choice in choices), head | usage | {"choices": []}]


def _responses(reply, number, request):
    text, calls = _apart(reply)
    content = [{"type": "output_text", "text": text, "annotations": []}]
    items = [{"type": "message", "role": "assistant", "content": content}] if text else []
    for place, call in enumerate(calls):
        items.append({"type": "function_call", "call_id": f"call_{number}_{place}", **_function(*call)})
    items = [
        {"id": f"item_{number}_{place}", "status": "completed", **each} for place, each in enumerate(items)
    ]
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    body = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": "gpt-4o-mini",
        "tools": [],
    }
    body |= {name: request.get(name) for name in ("instructions", "previous_response_id")}
    body |= {"output": items, "usage": usage, "parallel_tool_calls": True, "tool_choice": "auto"}
    return (
        [{"type": "response.completed", "response": body, "sequence_number": 0}]
        if request.get("stream")
        else body
    )


def _gemini(reply, number, request):
    text, calls = _apart(reply)
    parts = [{"text": text}] if text else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = _chat if "completions" in self.path else _responses if "responses" in self.path else _gemini
        body = api(SCRIPT.pop(0) if SCRIPT else "The script has ended.", next(_ids), request)
        streamed = isinstance(body, list)
        text = "".join(f"data: {json.dumps(each)}\n\n" for each in body) if streamed else json.dumps(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def start():
    """Returns the server's address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
