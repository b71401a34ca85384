"""Asks a blind rating's server what its page would."""

import http.client
import io
import json
from urllib.parse import urlsplit

from PIL import Image


class Rater:
    def __init__(self, address):
        self.address = urlsplit(address)

    def ask(self, name, body=None, **headers):
        connection = http.client.HTTPConnection(self.address.netloc, timeout=30)
        own = {} if body is None else {"Origin": f"http://{self.address.netloc}"}
        headers = {name: value for name, value in (own | headers).items() if value}
        path = name if name.startswith("/") else self.address.path + name
        connection.request(
            *(("GET", path, None) if body is None else ("POST", path, json.dumps(body))), headers
        )
        with connection.getresponse() as reply:
            return reply.status, reply.read(), reply.getheaders()

    def state(self):
        return json.loads(self.ask("state")[1])

    def is_green(self, id_):
        return Image.open(io.BytesIO(self.ask(id_)[1])).getpixel((5, 5))[1] > 150

    def mark_all(self, quality):
        for image in self.state()["images"]:
            assert self.ask(image["id"], {"quality": quality, "guess": "agent"})[0] == 200
