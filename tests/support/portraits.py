"""Drawn faces, which the real detector finds and the real embedder tells apart."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFilter

SIDE = 400
# Skin, hair, half the face's width, half the distance between the eyes, where the nose ends and where the mouth is.
LOOKS = {
    "round": ((238, 200, 176), (200, 160, 80), 122, 52, 232, 272),
    "long": ((128, 84, 58), (14, 12, 12), 98, 44, 252, 296),
}


def portrait(look):
    skin, hair, cheek, eye, nose, mouth = LOOKS[look]

    def shade(factor):
        return tuple(min(255, round(factor * value)) for value in skin)

    def oval(x, y, across, down, colour):
        pen.ellipse((200 + x - across, y - down, 200 + x + across, y + down), colour)

    pen = ImageDraw.Draw(picture := Image.new("RGB", (SIDE, SIDE), (150, 160, 170)))
    oval(0, 160, cheek + 16, 135, hair)
    oval(0, 215, cheek, 145, shade(0.8))
    oval(0, 210, cheek - 16, 128, skin)
    for side in (-1, 1):
        oval(side * eye, 174, 32, 20, shade(0.68))
    oval(0, nose - 2, 28, 14, shade(0.66))
    oval(0, nose - 36, 10, 36, shade(1.12))
    pen = ImageDraw.Draw(picture := picture.filter(ImageFilter.GaussianBlur(7)))
    for side in (-1, 1):
        oval(side * eye, 150, 29, 5, shade(0.25))
        oval(side * eye, 176, 21, 9, shade(0.25))
        oval(side * eye, 178, 18, 7, (220, 215, 210))
        oval(side * eye, 177, 9, 9, (35, 28, 24))
        oval(side * 13, nose, 7, 4, shade(0.3))
    oval(0, mouth, 40, 11, (skin[0] * 3 // 4, skin[1] // 2, skin[2] // 2))
    oval(0, mouth - 1, 42, 2, shade(0.25))
    return picture.filter(ImageFilter.GaussianBlur(1.5))


def scene(*people, side=200):
    """A 640 by 360 room. Each person is a look, and how far across it they are, from -1 to 1."""
    room = Image.new("RGB", (640, 360), (150, 160, 170))
    for look, right in people:
        room.paste(portrait(look).resize((side, side)), (round(320 * (1 + right)) - side // 2, 180 - side // 2))
    return room


def encoded(picture, kind="JPEG", **options):
    picture.save(content := BytesIO(), kind, **options)
    return content.getvalue()
