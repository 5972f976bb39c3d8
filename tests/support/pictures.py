"""Pictures that tests draw, and a client that feeds them to a server as a camera."""

import json
import threading
from contextlib import contextmanager, suppress
from io import BytesIO

from PIL import Image, ImageDraw
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from support.servers import TOKEN


def encoded(image, kind="JPEG", **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def disc(colour="red", size=(320, 240)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).circle((size[0] / 2, size[1] / 2), min(size) / 3, colour)
    return encoded(image)


def centre_of(jpeg):
    """The strongest of its channels: "red", "green" or "blue"."""
    image = Image.open(BytesIO(jpeg))
    pixel = image.getpixel((image.width // 2, image.height // 2))
    return ("red", "green", "blue")[pixel.index(max(pixel))]


def feed_socket(server, query, token=TOKEN):
    url = f"{server.url.replace('http', 'ws')}/api/cameras/feed?{query}"
    return connect(url, additional_headers={"Authorization": f"Bearer {token}"}, proxy=None)


@contextmanager
def feeding(server, message, query="name=test", token=TOKEN):
    """Answers each need for frames with the message. Yields the rates that were asked for."""
    with feed_socket(server, query, token) as socket:
        rates = [json.loads(socket.recv(60))["per_second"]]

        def answer():
            with suppress(ConnectionClosed):
                for text in socket:
                    rates.append(json.loads(text)["per_second"])
                    if rates[-1]:
                        socket.send(message)

        (thread := threading.Thread(target=answer)).start()
        yield rates
    thread.join()
