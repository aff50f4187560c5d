import shlex
import signal
import socket
import subprocess
import sys

import httpx
import psutil

from tests.support.waiting import PATIENCE

ROUTES = [
    *("/", "/now", "/away", "/timing", "/static/live.js", "/favicon.ico", "/nowhere"),
    *("/history", "/prompt/1"),
    *("/journal", "/journal.db", "/journal/prompts.json", "/journal.json?sql=select+1"),
    *("/-/versions.json", "/-/static/app.css", "/?token=", "/?token=wrong", "/?token=é"),
]


def test_it_listens_on_loopback_only_and_ends_quietly(ui):
    sockets = psutil.Process(ui.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]
    assert ui.http.get("/").status_code == 200
    ui.process.send_signal(signal.SIGINT)
    assert ui.process.communicate(timeout=PATIENCE)[1].count("\n") == 1
    assert ui.process.returncode == 0


def test_every_route_is_behind_the_token(locked):
    for route in ROUTES:
        for method in ("GET", "POST"):
            response = locked.http.request(method, route, headers={"Origin": locked.origin})
            assert (response.status_code, "Open the link" in response.text) == (403, True), route


def test_the_token_works_once_and_is_not_the_cookie(locked):
    response = locked.http.get(locked.link)
    cookie, token = response.headers["set-cookie"], locked.link.partition("=")[2]
    assert response.headers["location"] == "/"
    assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, token in cookie) == (
        True,
        True,
        False,
    )
    assert httpx.get(locked.link, trust_env=False).status_code == 403
    assert locked.http.get(locked.link, follow_redirects=True).status_code == 200


def test_a_preview_or_a_wrong_token_from_another_site_signs_nobody_in(locked):
    for headers in ({"Sec-Fetch-Dest": "image"}, {"Sec-Purpose": "prefetch"}):
        assert locked.http.get(locked.link, headers=headers).status_code == 403
    assert locked.http.get("/?token=x", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert not locked.http.cookies
    assert locked.http.get(locked.link).status_code == 302


def test_another_local_servers_odd_cookie_does_no_harm(ui):
    [(name, value)] = ui.http.cookies.items()
    ui.http.cookies.clear()
    ui.http.headers["Cookie"] = f'prefs={{"a": [1, 2]}}; {name}={value}'
    token_cookie = ui.http.get("/").headers["set-cookie"].partition(";")[0]
    ui.http.headers["Cookie"] += f"; {token_cookie}"
    assert ui.submit("/away", away="on").status_code == 303


def test_another_name_for_this_address_is_refused(locked):
    foreign = {"Host": f"example.com:{locked.http.base_url.port}"}
    assert locked.http.get(locked.link, headers=foreign).status_code == 403
    assert locked.http.get(locked.link).status_code == 302
    assert locked.http.get("/", headers=foreign).text.startswith("The dashboard answers only as")


def test_a_change_needs_the_pages_token_and_origin(ui, relay, world):
    before = relay.home.config.read_text()
    for path, fields in [("/away", {"away": "on"}), ("/timing", {"wait": "5"})]:
        assert ui.http.get(path, params=fields).status_code == 302
        assert ui.submit(path, csrftoken="wrong", **fields).status_code == 403
        assert ui.http.post(path, data=fields, headers={"Origin": ui.origin}).status_code == 403
        origin, ui.origin = ui.origin, "http://127.0.0.1:1"
        assert ui.submit(path, **fields).status_code == 403
        ui.origin = origin
        assert ui.submit(path, padding="x" * 20_000, **fields).status_code == 400
    assert (world.journal.flag("away"), relay.home.config.read_text()) == (False, before)


def test_every_response_has_the_policy(ui):
    for route in ROUTES:
        headers = ui.http.get(route).headers
        assert headers["content-security-policy"].startswith(
            "default-src 'none'; script-src 'self'"
        )
        assert headers["cache-control"] == "no-store"


def test_a_port_in_use_is_named(relay):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in relay.cli("ui", "--port", str(port)).stderr


def test_without_the_extra_it_says_how_to_get_it(relay):
    code = "import sys; sys.modules['datasette'] = None; import relay_fsm.cli.main as m; m.main()"
    command = [sys.executable, "-I", "-c", code, "ui"]
    result = subprocess.run(command, env=relay.env, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"{shlex.quote(sys.executable)} -m pip install 'datasette" in result.stderr
