"""A loopback HTTP server, and builders for the pages, feeds and responses that it serves."""

import gzip
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARTICLE_SUMMARY = "Crews are furious about the harbour tolls."
ARTICLE_PARAGRAPHS = [
    f"On day {day} of the dispute, the crews of Ellery kept their boats in the harbour, and the "
    "council said that it would look at the tolls again before the winter storms arrive."
    for day in range(1, 9)
]
ARTICLE_BODY = "\n\n".join(ARTICLE_PARAGRAPHS)


def build_article_page(paragraphs=ARTICLE_PARAGRAPHS, head_html="", trailing_html=""):
    paragraph_html = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"""<!doctype html><html><head><title>Boats stay in</title>{head_html}
    <meta property="og:site_name" content="Ellery Gazette">
    <meta property="article:published_time" content="2020-03-04T10:00:00Z"></head>
    <body><nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>
    <article><h1>Boats stay in</h1>{paragraph_html}{trailing_html}
    </article><footer>All rights reserved.</footer></body></html>"""


def build_rss_item(**fields):
    elements = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields.items())
    return f"<item>{elements}</item>"


def build_rss_feed(*items, title="Ellery Gazette"):
    return (
        '<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/" '
        'xmlns:content="http://purl.org/rss/1.0/modules/content/" '
        'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">'
        f"<channel><title>{title}</title>{''.join(items)}</channel></rss>"
    )


def build_link_feed(*links):
    """Return an RSS feed with one snippet item for each of `links`."""
    items = [
        build_rss_item(title=f"Story {index}", link=link, description=ARTICLE_SUMMARY)
        for index, link in enumerate(links)
    ]
    return build_rss_feed(*items)


def read_stored_articles(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def build_redirect_response(target):
    return 302, {"Location": target}, ""


def build_slow_response(prefix=b"HTTP/1.0 200 OK\r\n\r\n<html>"):
    """Return a route that sends `prefix`, and then one byte every 20 ms for 20 seconds."""

    def write_response(handler):
        handler.wfile.write(prefix)
        for _ in range(1000):
            handler.wfile.write(b"a")
            time.sleep(0.02)

    return write_response


def build_oversized_gzip_response(status=200, **headers):
    """Return a small gzip response that decompresses to 60 MB."""
    return status, {"Content-Encoding": "gzip", **headers}, gzip.compress(bytes(10**6)) * 60


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append((path, time.time(), self.headers))
        response = self.server.routes.get(path, (404, {}, ""))
        with suppress(ConnectionError):
            if callable(response) and (response := response(self)) is None:
                return
            status, headers, body = response if isinstance(response, tuple) else (200, {}, response)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *arguments):
        pass


class LoopbackServer(ThreadingHTTPServer):
    """An HTTP server on a free port of 127.0.0.1. Use it as a context manager.

    Attributes:
        routes: Maps a path to a body, to (status, headers, body), or to a function of the request
            handler. The function returns one of those, or None to send nothing more.
        requests: The (path, Unix time, headers) of each request received.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.requests = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def requested_paths(self):
        return [path for path, *_ in self.requests]

    def __exit__(self, *exc_info):
        self.shutdown()
        self.server_close()
