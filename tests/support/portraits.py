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


def bird():
    """A crow on a branch. Out of focus, it passes for a photograph."""
    pen = ImageDraw.Draw(picture := Image.new("RGB", (480, 360), (190, 215, 240)))
    pen.line((0, 300, 480, 280), (90, 60, 40), 12)
    for foot in (225, 250):
        pen.line((foot - 5, 220, foot, 290), (60, 45, 30), 4)
    pen.polygon([(195, 190), (85, 262), (105, 276), (215, 225)], (25, 25, 35))
    body = [(290, 95), (250, 105), (215, 140), (165, 205), (200, 232), (250, 232), (290, 200), (308, 155), (308, 115)]
    pen.polygon(body, (35, 35, 45))
    pen.ellipse((255, 68, 318, 128), (35, 35, 45))
    pen.polygon([(312, 87), (356, 101), (314, 107)], (220, 160, 40))
    pen.polygon([(262, 135), (225, 145), (160, 222), (245, 195)], (60, 60, 78))
    pen.ellipse((292, 86, 302, 96), (230, 200, 90))
    return picture.filter(ImageFilter.GaussianBlur(3))
