"""Reaching a server through proxies, and trusting its certificate."""

import socket
import ssl
import sys
from contextlib import closing

import pytest

from relay_fsm.adapters import proxies, web
from relay_fsm.adapters.channels.signal import SignalConfig
from relay_fsm.adapters.channels.signal.channel import open_signal
from relay_fsm.adapters.channels.telegram.api import BotApi
from relay_fsm.desk import process
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError, Link
from tests.support.proxy import AUTHORITY, HOST, URL, Proxy, trusting
from tests.support.rest import RestStandin
from tests.support.signal import BOT, OWNER
from tests.support.signal.listener import Listener
from tests.support.telegram import BOT_NAME, TOKEN


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    for name in (*process.PROXY, "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", trusting(tmp_path)["SSL_CERT_FILE"])
    monkeypatch.setattr(proxies, "_known", [])


@pytest.fixture
def proxy(telegram):
    with Proxy(telegram.url) as proxy:
        yield proxy


def username():
    return BotApi(TOKEN, URL).username()


@pytest.mark.parametrize("scheme", ["", "http://", "socks://", "socks5://", "socks5h://"])
def test_telegram_through_each_kind_of_proxy(proxy, monkeypatch, scheme):
    monkeypatch.setenv("all_proxy", scheme + proxy.address)
    monkeypatch.setenv("no_proxy", "localhost,fd00::/8,10.0.0.0/8,[::1]")
    assert username() == BOT_NAME
    assert HOST.encode() in proxy.greetings[0]


@pytest.mark.parametrize("scheme", ["http://", "socks5://"])
def test_the_rest_apis_websocket_goes_the_same_way(phone, tmp_path, monkeypatch, scheme):
    with RestStandin(phone, "json-rpc") as rest, Proxy(rest.url) as proxy:
        monkeypatch.setenv("all_proxy", scheme + proxy.address)
        people = {"owner": OWNER.number, "bot": BOT.number, "group": None}
        channel = open_signal(Home(tmp_path), SignalConfig(people, api_url=URL))
        with closing(channel):
            news = channel.listen()
            assert Link.CONNECTED in news
            phone.say("hello")
            assert next(news).text == "hello"


@pytest.mark.parametrize(
    ("url", "exceptions", "is_direct"),
    [
        ("https://a.example.org", "example.org", True),
        ("https://a.example.org", "other, .EXAMPLE.org", True),
        ("https://a.example.org", "*.example.org", True),
        ("https://badexample.org", "example.org", False),
        ("https://example.org", "other,*", True),
        ("https://example.org:8443", "example.org:8443", True),
        ("https://example.org", "example.org:8443", False),
        ("https://[fd00::1]", "fd00::/8", True),
        ("https://10.1.2.3", "fd00::/8,10.0.0.0/8", True),
        ("https://example.org", "fd00::/8", False),
        ("https://localhost", "", True),
        ("http://example.org", "", True),
    ],
)
def test_what_goes_direct(url, exceptions, is_direct):
    found = proxies.proxy_for(url, {"https": "http://proxy", "no": exceptions})
    assert found == (None if is_direct else "http://proxy")


def test_a_newer_proxy_comes_first_and_going_without_comes_last(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://first")
    for settings in ({}, {"https": "http://second"}, {}):
        proxies.learn(settings)
    assert list(proxies.routes(URL)) == ["http://second", "http://first", None]


@pytest.mark.parametrize("scheme", ["http", "socks5", "ftp"])
@pytest.mark.parametrize("serve", [socket.socket.close, lambda s: s.makefile("rb").read()])
def test_a_proxy_that_hangs_up_or_says_nothing_gives_way(proxy, monkeypatch, scheme, serve):
    monkeypatch.setenv("https_proxy", good := f"http://{proxy.address}")
    with closing(Listener(serve)) as bad:
        proxies.learn({"https": f"{scheme}://127.0.0.1:{bad.address[1]}"})
        assert BotApi(TOKEN, URL, call_time=1).username() == BOT_NAME
    assert next(iter(proxies.routes(URL))) == good


def test_what_may_have_arrived_is_not_sent_again_by_another_route(proxy, monkeypatch):
    monkeypatch.setenv("https_proxy", proxy.address)
    server = Listener(lambda client: client.recv(4096))
    with closing(server), Proxy(f"http://127.0.0.1:{server.address[1]}") as lossy:
        proxies.learn({"https": lossy.address})
        with pytest.raises(ChannelError) as caught:
            username()
    assert (caught.value.unsure, proxy.greetings) == (True, [])


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for the system's roots in OpenSSL")
@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_the_systems_roots_are_trusted_and_no_others(proxy, monkeypatch, platform):
    monkeypatch.setenv("https_proxy", proxy.address)
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setattr(web, "_roots_in_files", web._roots_in_files.__wrapped__)
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(ChannelError) as caught:
        username()
    assert caught.value.name == "SSLCertVerificationError"

    def add_company_root(context):
        context.load_verify_locations(cadata=AUTHORITY.cert_pem.bytes().decode())

    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", add_company_root)
    assert username() == BOT_NAME
