"""A guestbook. It listens on $PORT, and keeps its entries in $HOME, which lasts through every change."""

import html
import os
import sqlite3
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

PAGE = """<!doctype html>
<title>Guestbook</title>
<link rel="stylesheet" href="assets/style.css">
<h1>Guestbook</h1>
<form method="post"><input name="text" aria-label="Your words" required> <button>Sign</button></form>
<ul>{}</ul>
"""


def query(statement, *values):
    with closing(sqlite3.connect(os.path.expanduser("~/guestbook.db"))) as database, database:
        return database.execute(statement, values).fetchall()


class Guestbook(BaseHTTPRequestHandler):
    def do_GET(self):
        # /healthz reads the database too, so a version that cannot gets no traffic.
        entries = query("SELECT text FROM entries ORDER BY rowid DESC LIMIT 100")
        page = PAGE.format("".join(f"<li>{html.escape(text)}</li>" for (text,) in entries))
        self.answer(200, "ok" if self.path == "/healthz" else page, {"Content-Type": "text/html; charset=utf-8"})

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace"))
        for text in form.get("text", [])[:1]:
            query("INSERT INTO entries VALUES (?)", text)
        self.answer(303, "", {"Location": "./"})

    def answer(self, status, text, headers):
        body = text.encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


query("CREATE TABLE IF NOT EXISTS entries (text TEXT)")
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Guestbook).serve_forever()
