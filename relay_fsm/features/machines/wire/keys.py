"""The two key pairs that follow from a seed: one logs in to the broker, and one seals messages."""

from base64 import b32encode, b64encode
from binascii import crc_hqx

from nacl.public import Box, PrivateKey, PublicKey
from nacl.signing import SigningKey

from relay_fsm.features.machines.roster import Machine, derive, id_of

_USER = bytes([20 << 3])  # which makes a NATS key start with U


class Keys:
    def __init__(self, seed: str) -> None:
        self.id = id_of(seed)
        self._login = SigningKey(derive(seed, "login"))
        self._sealing = PrivateKey(derive(seed, "sealing"))

    @property
    def login_key(self) -> str:
        """As NATS writes it. The `nkeys` package does the same, but has no wheel to install."""
        key = _USER + bytes(self._login.verify_key)
        return b32encode(key + crc_hqx(key, 0).to_bytes(2, "little")).decode()

    @property
    def sealing_key(self) -> str:
        return bytes(self._sealing.public_key).hex()

    @property
    def public(self) -> Machine:
        return Machine(self.id, self.login_key, self.sealing_key)

    def sign(self, challenge: str) -> bytes:
        return b64encode(self._login.sign(challenge.encode()).signature)

    def box_with(self, sealing_key: str) -> Box:
        return Box(self._sealing, PublicKey(bytes.fromhex(sealing_key)))
