"""A simulated feature service on loopback, which answers a page at a time."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


def wells(start, stop):
    place = {"type": "Point", "coordinates": [9, 50]}
    return [
        {"type": "Feature", "id": number, "properties": {"well": number}, "geometry": place}
        for number in range(start, stop)
    ]


def ogc_page(query, total=48, size=10, onward="items?offset={}"):
    start = int(query.get("offset", 0))
    stop = min(start + size, total)
    links = [
        {"rel": "next", "type": "text/html", "href": "items.html"},
        {"rel": "next", "type": "application/geo+json", "href": onward.format(stop)},
    ]
    page = {"type": "FeatureCollection", "features": wells(start, stop), "numberMatched": total}
    return page | {"links": links if stop < total else []}


def arcgis_page(query, total=48, size=10):
    start = int(query.get("resultOffset", 0))
    page = {"type": "FeatureCollection", "features": wells(start, min(start + size, total))}
    return page | ({"properties": {"exceededTransferLimit": True}} if start + size < total else {})


@contextmanager
def feature_service(answer, media_type="application/geo+json"):
    """Yield the service, which answers `answer(query)`. It notes each request's `Host`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            service.hosts.append(self.headers["host"].partition(":")[0])
            body = json.dumps(answer(dict(parse_qsl(urlsplit(self.path).query)))).encode()
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as service:
        service.hosts, service.url = [], f"http://localhost:{service.server_port}"
        threading.Thread(target=service.serve_forever, args=(0.02,)).start()
        try:
            yield service
        finally:
            service.shutdown()
