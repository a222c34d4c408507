"""Serves sentence-transformers models on loopback, as OpenAI's embeddings API does.

Run it in an environment that has sentence-transformers: `python benchmarks/embedding_server.py 8098`.
The model `openai/NAME` at `http://127.0.0.1:8098/v1` is then Hugging Face's NAME.
"""

import json
import sys
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer

from sentence_transformers import SentenceTransformer

load = cache(SentenceTransformer)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model, texts = load(asked["model"]), asked["input"]
        data = [{"index": at, "embedding": each} for at, each in enumerate(model.encode(texts).tolist())]
        tokens = sum(map(len, model.tokenizer(texts)["input_ids"]))
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": asked["model"], "data": data, "usage": usage}).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
