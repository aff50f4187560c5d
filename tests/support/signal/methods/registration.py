"""Registering a number of its own."""

from tests.support.signal.params import Params
from tests.support.signal.service import Service
from tests.support.signal.wire import Json, RpcError

VERIFICATION_CODE = "123456"


def register(s: Service, p: Params) -> Json:
    p.only("voice", "captcha", "reregister")
    if not p.text("captcha"):
        raise RpcError(-1, "Captcha required for verification")
    s.code_requested = True
    return {}


def verify(s: Service, p: Params) -> Json:
    p.only("verificationCode", "pin")
    code = (p.text("verificationCode") or "").replace("-", "")
    if not s.code_requested or code != VERIFICATION_CODE:
        raise RpcError(-3, "Verify error")
    s.registered = True
    return {}


METHODS = {"register": register, "verify": verify}
