"""A loopback TLS server that speaks fal's queue protocol and hands out prepared meshes."""

import json
import ssl
import threading
import time
from http.server import ThreadingHTTPServer

import trustme

from .service import QuietHandler


class Fal(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.environment = {
            "FAL_RUN_HOST": self.host, "FAL_QUEUE_RUN_HOST": self.host, "FAL_KEY": "fal-secret-key",
            "SSL_CERT_FILE": str(folder / "ca.pem"),
        }  # fmt: skip
        self.orders, self.downloads = [], []
        self.mesh_for = None
        """From an order's arguments to a GLB's bytes, or to an error's text."""
        self.hold_until = 0
        """No order completes before this many have been placed."""
        self.latency, self.first_asked = 0, {}
        """Seconds from an order's first poll to its completion."""
        self.submit_status = self.poll_status = self.download_status = 200
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Handler(QuietHandler):
    def do_POST(self):
        arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.orders.append(order := (self.path, self.headers, arguments))
        number = next(index for index, other in enumerate(self.server.orders) if other is order)
        self.answer({"request_id": f"job-{number}"}, self.server.submit_status)

    def do_GET(self):
        fal, path = self.server, self.path.partition("?")[0]
        number = int(path.partition("job-")[2].partition("/")[0])
        mesh, now = fal.mesh_for(fal.orders[number][2]), time.monotonic()
        if path.startswith("/files/"):
            fal.downloads.append(self.headers)
            self.answer(mesh, fal.download_status)
        elif fal.poll_status != 200:
            self.answer({"detail": "No."}, fal.poll_status)
        elif len(fal.orders) < fal.hold_until or now < fal.first_asked.setdefault(number, now) + fal.latency:
            self.answer({"status": "IN_QUEUE", "queue_position": 1}, 202)
        elif path.endswith("/status"):
            self.answer({"status": "COMPLETED", "logs": [], "error": mesh if isinstance(mesh, str) else None})
        else:
            file = {"url": f"https://{fal.host}/files/job-{number}"}
            self.answer({"model_glb" if "hunyuan" in path else "model_mesh": file})
