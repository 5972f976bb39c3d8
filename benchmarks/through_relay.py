"""One run through the relay, with recorded media and the simulated daemon: a named greeting, gaze and a spoken turn."""

import argparse
import base64
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
from PIL import Image
from recognition import photographs

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.reachy import simulated
from support.recordings import recording

ENROLLED = 3
NAME = "John"
SPEAKS_AT_S = 20
PLACES = [None] * 4 + [0] * 6 + [-0.3] * 2 + [0] * 3 + [0.3] * 4 + [0] * 7 + [None] * 10
"""Where the face is in each second, to the right of the centre. The pictures do not follow the head."""


def film(face: Path, folder: Path) -> None:
    folder.mkdir()
    with Image.open(face) as picture:
        picture.thumbnail((240, 240))
        for second, place in enumerate(PLACES):
            frame = Image.new("RGB", (640, 480), "grey")
            if place is not None:
                frame.paste(picture, (round(320 * (1 + place)) - picture.width // 2, 240 - picture.height // 2))
            frame.save(folder / f"{second:03}.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("person", type=Path, help=f"a folder with more than {ENROLLED} photographs of one face")
    pictures = photographs(parser.parse_args().person)
    with tempfile.TemporaryDirectory() as name, simulated() as daemon, harness.indwell() as server:
        folder, http = Path(name), server.client()
        film(pictures[ENROLLED], folder / "frames")
        (folder / "in.wav").write_bytes(recording(SPEAKS_AT_S, "What goes well with coffee?", 30).wav())
        for picture in pictures[:ENROLLED]:
            http.post("/api/household/members", params={"name": NAME}, content=picture.read_bytes())
        http.post("/api/bodies", json={"kind": "reachy", "id": "mini", "url": daemon.url})
        token = http.post("/api/bodies/mini/token").json()["token"]
        media = {"microphone": "in.wav", "speaker": "out.wav", "camera": "frames"}
        command = [sys.executable, "-m", "indwell.relay", server.url]
        command += [f"--{part}=file:{folder / file}" for part, file in media.items()]
        with subprocess.Popen(command, env=os.environ | {"INDWELL_TOKEN": token}) as relay:
            yaws = []
            for _ in PLACES:
                time.sleep(1)
                yaws.append(round(math.degrees(daemon.state()["head_pose"]["yaw"])))
            relay.terminate()
        print("face     ", PLACES)
        print("head yaw ", yaws)
        print("work     ", [(each["name"], each["state"]) for each in http.get("/api/work").json()])
        print("said     ", json.dumps([each["text"] for each in http.get("/api/conversation").json()["messages"]]))
        heard = {"audio": base64.b64encode((folder / "out.wav").read_bytes()).decode()}
        print("speaker  ", http.post("/api/turns", json=heard).json()["heard"])


if __name__ == "__main__":
    main()
