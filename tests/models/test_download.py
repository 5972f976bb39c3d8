import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from huggingface_hub import constants
from support.servers import environment, eventually, run_indwell

from indwell.errors import Unavailable
from indwell.models.store import Store

WEIGHTS = bytes(range(256)) * 40
UNCONVERTED = "qwen3-vl-2b"


class Hub(BaseHTTPRequestHandler):
    """Like the real one, it gives the hash and then redirects to storage."""

    def do_GET(self):
        hub = self.server
        if self.path != "/storage":
            digest = hashlib.sha256(WEIGHTS).hexdigest()
            return self.answer(hub.status, {"Location": "/storage", "X-Linked-ETag": f'"{digest}"'})
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if hub.resumes else 0
        hub.starts.append(start)
        if not (rest := hub.content[start:]):
            return self.answer(416, {})
        self.answer(206 if hub.resumes else 200, {"Content-Length": len(rest)})
        return self.wfile.write(rest[: hub.cuts.pop(0) if hub.cuts else None])

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        vars(hub).update(status=302, content=WEIGHTS, resumes=True, cuts=[], starts=[])
        url = f"http://127.0.0.1:{hub.server_port}"
        settings = {"HF_ENDPOINT": url, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1", "no_proxy": "*"}
        for name, value in (settings | {"INDWELL_CACHE": str(tmp_path / "cache")}).items():
            monkeypatch.setenv(name, value)
        # In this process the library has already read its environment.
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        yield hub
        hub.shutdown()


@pytest.fixture
def fetch(tmp_path):
    return lambda name=UNCONVERTED: next(Store(tmp_path / "cache").fetch(name).glob("*.gguf"))


@pytest.mark.parametrize(("resumes", "starts"), [(True, [0, 1000, 2000, 3000, 4000]), (False, [0, 0, 0])])
def test_a_cut_download_goes_on_by_itself(hub, fetch, resumes, starts):
    hub.resumes, hub.cuts = resumes, [1000] * (len(starts) - 1)
    assert fetch().read_bytes() == WEIGHTS
    assert hub.starts == starts


def test_the_next_run_resumes_what_this_one_gave_up(hub, fetch):
    hub.cuts = [1000, 0, 0, 0]
    with pytest.raises(Unavailable, match="resumes where it stopped"):
        fetch()
    assert fetch().read_bytes() == WEIGHTS
    assert hub.starts[-1] == 1000


def test_a_damaged_download_is_not_kept(hub, fetch):
    hub.content = WEIGHTS[::-1]
    with pytest.raises(Unavailable, match="damaged"):
        fetch()
    hub.content = WEIGHTS
    assert fetch().read_bytes() == WEIGHTS


def test_the_cache_needs_the_hub_only_to_mend_itself(hub, fetch):
    assert fetch() == fetch()
    assert hub.starts == [0]
    fetch().write_bytes(WEIGHTS[:10])
    assert fetch().read_bytes() == WEIGHTS


@pytest.mark.parametrize(("status", "words"), [(404, "no such file"), (401, "HF_TOKEN"), (503, "HTTP 503")])
def test_a_refusal_has_its_own_remedy(hub, fetch, status, words):
    hub.status = status
    with pytest.raises(Unavailable, match=words):
        fetch()


def test_files_that_cannot_be_converted_are_explained(hub, fetch):
    with pytest.raises(Unavailable, match=r"Could not convert smollm2-360m \(.*Error"):
        fetch("smollm2-360m")


def test_a_cache_that_cannot_be_written_is_explained(hub, fetch, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(Unavailable, match="INDWELL_CACHE"):
        fetch()


@pytest.mark.parametrize(("offline", "words"), [("0", "HTTP 404"), ("1", "HF_HUB_OFFLINE")])
def test_a_first_run_without_its_model_ends_in_a_sentence(hub, tmp_path, offline, words):
    hub.status = 404
    result = run_indwell(tmp_path, "ask", "Hello", "--tier", "tiny", HF_HUB_OFFLINE=offline)
    assert result.returncode == 1
    assert words in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_a_converter_does_not_outlive_its_parent(hub, tmp_path):
    # A pipe that nobody writes to keeps the converter busy for ever.
    script = (
        "import os, pathlib; from indwell.models.store import Store\n"
        "source = pathlib.Path('models/smollm2-360m.download'); source.mkdir(parents=True)\n"
        "for name in ('config.json', 'model.safetensors'): os.mkfifo(source / name)\n"
        "Store(pathlib.Path()).fetch('smollm2-360m')"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment(tmp_path)) as parent:
        children = psutil.Process(parent.pid).children
        (child,) = eventually(lambda: [each for each in children() if "llama" in each.cmdline()])
        parent.kill()
    assert eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
