"""A reverse proxy with TLS, on loopback, as an operator would put in front of a server."""

import shutil
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support import require


@contextmanager
def tls_proxy(folder):
    """Like nginx by default, it gives the server its own Host.

    It yields its `url` and the `cookies` that it has passed on. Set the `server_port` there.
    """
    site = SimpleNamespace(cookies=[])

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            with suppress(OSError):
                super().handle()

        def forward(self):
            site.cookies.append(self.headers["cookie"])
            del self.headers["host"]
            body = self.rfile.read(int(self.headers["content-length"] or 0))
            with closing(HTTPConnection("127.0.0.1", site.server_port)) as server:
                server.request(self.command, self.path, body, dict(self.headers))
                answer = server.getresponse()
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    if name not in ("transfer-encoding", "connection"):
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.read())

        do_GET = do_POST = do_PUT = do_DELETE = forward  # noqa: N815

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 128

    with Proxy(("127.0.0.1", 0), Handler) as proxy:
        site.url = f"https://127.0.0.1:{proxy.server_port}"
        proxy.socket = _self_signed(folder).wrap_socket(
            proxy.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(target=proxy.serve_forever, args=(0.02,)).start()
        try:
            yield site
        finally:
            proxy.shutdown()


def _self_signed(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = [require(shutil.which("openssl"), "OpenSSL"), "req", "-x509", "-nodes"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context
