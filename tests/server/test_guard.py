import socket
from urllib.parse import urlsplit

import httpx
import pytest
from support.servers import TOKEN, run_indwell
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from indwell.server.guard import STAND_IN_FACE

pytestmark = pytest.mark.models

OWNER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def browser(scripted):
    with httpx.Client(base_url=scripted.url, trust_env=False, timeout=60) as client:
        yield client


def handshake(server, headers, query="", path="/v1/realtime"):
    """The status of a WebSocket handshake. Whatever the Host header says, only the test's server is dialled."""
    headers, own = dict(headers), urlsplit(server.url)
    url = f"ws://{headers.pop('Host', own.netloc)}{path}{query}"
    try:
        with connect(url, sock=socket.create_connection((own.hostname, own.port)), additional_headers=headers):
            return 200
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (OWNER, 200),
        ({"Authorization": f"bearer {TOKEN}"}, 200),
        ({}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        (OWNER | {"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        (OWNER | {"Host": "den.example", "Origin": "https://den.example"}, 200),
        (OWNER | {"Origin": "https://foreign.example"}, 403),
        (OWNER | {"Origin": "http://127.0.0.1:1"}, 403),
        (OWNER | {"Origin": "null"}, 403),
        (OWNER | {"Host": "foreign.example", "Origin": "http://foreign.example"}, 403),
        (OWNER | {"Host": "127.0.0.1.foreign.example"}, 403),
    ],
)
def test_who_comes_in(scripted, browser, headers, status):
    assert browser.get("/api/status", headers=headers).status_code == status
    assert handshake(scripted, headers) == status


def test_every_route_but_health_needs_the_token(scripted, browser):
    paths = scripted.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    routes += [("get", "/"), ("get", "/openapi.json"), ("post", "/api/signin-links")]
    assert [path for method, path in routes if browser.request(method, path).status_code != 401] == ["/healthz"]
    assert browser.get("/static/%2e%2e/guard.py").status_code == 404


def test_only_a_websocket_takes_the_token_from_its_url(scripted, browser):
    assert [handshake(scripted, {}, f"?token={token}") for token in (TOKEN, "wrong")] == [200, 401]
    assert browser.get(f"/api/status?token={TOKEN}").status_code == 401


def test_a_link_signs_in_once(scripted, browser):
    link = scripted.http.post("/api/signin-links").json()["path"]
    cookie = browser.get(link).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert TOKEN not in link + cookie
    assert "default-src 'self'" in browser.get("/").raise_for_status().headers["Content-Security-Policy"]
    signed_in = {"Cookie": cookie.split(";")[0]}
    assert handshake(scripted, signed_in) == 200
    assert handshake(scripted, signed_in | {"Origin": "http://127.0.0.1:1"}) == 403
    assert handshake(scripted, {"Cookie": signed_in["Cookie"] + "0"}) == 401
    browser.cookies.clear()
    assert "Set-Cookie" not in browser.get(link).headers


def test_a_browser_signs_in_with_the_token(browser):
    assert browser.get("/", headers={"Accept": "text/html"}).headers["Location"] == "/signin"
    for token, status in [("wrong é", 401), (TOKEN, 200)]:
        browser.post("/signin", json={"token": token})
        assert browser.get("/api/status").status_code == status


def face_key(server, option="--url"):
    return run_indwell(server.home, "overlay", option).stdout.strip().partition("key=")[2]


def test_a_face_key_opens_the_face_and_nothing_else(scripted, browser):
    key, active = face_key(scripted), scripted.http.get("/api/character").json()
    assert TOKEN not in key and key == face_key(scripted)
    cookie = browser.get(f"/face?key={key}").raise_for_status().headers["Set-Cookie"].split(";")[0]
    assert browser.get(active["avatar"]["url"]).status_code == 200
    assert handshake(scripted, {}, f"?key={key}", "/api/face") == 200
    assert STAND_IN_FACE in browser.get("/static/face/face.js").text
    others = [pack["portrait"] for pack in scripted.http.get("/api/packs").json() if not pack["active"]]
    assert {browser.get(portrait).status_code for portrait in others} == {401}

    paths = scripted.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    routes += [("get", "/"), ("post", "/api/signin-links"), ("put", active["avatar"]["url"])]
    given = {"params": {"key": key}, "headers": {"Authorization": f"Bearer {key}"}}
    opened = {route for route in routes if browser.request(*route, **given).status_code != 401}
    assert opened == {("get", "/healthz"), ("get", "/api/character")}
    assert handshake(scripted, {"Cookie": cookie}, f"?key={key}&token={key}") == 401
    assert "Set-Cookie" not in browser.get("/signin", params={"key": key}).headers
    assert browser.get("/api/status", headers={"Cookie": cookie.replace("_face=", "=")}).status_code == 401


def test_a_new_face_key_revokes_the_old_one(scripted, browser):
    old, new = face_key(scripted), face_key(scripted, "--new-url")
    keys = (new, old, "", "nobody.", f"default{new}")
    assert [browser.get("/face", params={"key": key}).status_code for key in keys] == [200, 401, 401, 401, 401]
