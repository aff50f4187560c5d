"""The configuration: its keys, and reading them from config.json and the environment."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Generic, TypeVar

from relay_fsm import registry
from relay_fsm.config import values
from relay_fsm.config.file import quoted, read_settings
from relay_fsm.core.prompt import LONGEST_WAIT
from relay_fsm.home import Home
from relay_fsm.registry import CHANNELS

T = TypeVar("T")


class ConfigError(Exception):
    """Its message names the mistake."""


class Key(Generic[T]):
    """All that is known about one key. On a Config it reads as the key's value."""

    def __init__(
        self,
        read: Callable[[Any], T],
        default: T,
        *,
        null: T | None = None,  # what `null` stands for, if not for the default
        per_session: bool = False,  # never for one that decides who approves or what runs
        public: bool = False,  # it can hold no secret, so the dashboard shows it
        timing: str = "",  # its label on the dashboard, which can then change it
    ) -> None:
        self.reader, self.default, self.null = read, default, null
        self.per_session, self.public, self.timing = per_session, public, timing

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, config: "Config", owner: type) -> T:
        value: T = config.get(self.name, self.default)
        return value

    def read(self, value: Any) -> T | None:
        """None leaves it at its default. A ValueError names the mistake."""
        try:
            return self.null if value is None else self.reader(value)
        except ValueError as error:
            raise ValueError(f'"{self.name}" must be {error}') from None


def _timing(label: str, default: T, least: float = 1, null: float | None = None) -> Key[float | T]:
    seconds = values.number(least, LONGEST_WAIT)
    return Key(seconds, default, null=null, per_session=True, timing=label)


class Config(dict[str, Any]):
    """The keys that are set, with their values.

    A channel or a feature declares its own keys in a subclass, and reads them through that:
    `ItsConfig(config).its_key`.
    """

    # Its default is for a prompt with no dialog beside it, so setting it to 300 is a change.
    wait = _timing(
        "How long a sent prompt waits for you. If empty, as long as its dialog stands, or 300 if "
        "none is showing",
        300.0,
    )
    idle = _timing("Time without input before you are away", 60.0, least=0)
    # A prompt is never held for longer than LONGEST_WAIT, so `null` means never.
    escalation_seconds = _timing("Send a prompt this old even with you here", None, 0, LONGEST_WAIT)
    listen = _timing("How long a finished turn waits for a reply", 3600.0)
    elicitation_timeout = _timing("How long a form waits", None)  # None follows `wait`
    idle_command = Key[tuple[str, ...] | None](values.arguments, None)
    stop_hook_enabled = Key(values.boolean, True, per_session=True, public=True)
    context_turns = Key(values.whole_number(0, 50), 3, per_session=True, public=True)
    context_max_chars = Key(values.whole_number(0, 1000), 200, per_session=True, public=True)
    session_hint_enabled = Key(values.boolean, True, per_session=True, public=True)
    keep_text_days = Key(values.number(0, 36_500), 7.0, public=True)
    channel_type = Key(values.one_of(*CHANNELS), next(iter(CHANNELS)), public=True)
    api_url = Key[str | None](values.address, None)  # of whichever channel's server

    @property
    def channel(self) -> registry.ChannelSpec:
        return registry.channels()[self.channel_type]

    def check(self) -> None:
        """Raise a ValueError if its own keys do not go together."""


@cache
def all_keys() -> Mapping[str, Key[Any]]:
    kinds = (Config, *(spec.config for spec in registry.everything() if spec.config))
    return {name: k for kind in kinds for name, k in vars(kind).items() if isinstance(k, Key)}


def load(home: Home, environ: Mapping[str, str], *, for_session: bool = False) -> Config:
    """A session's environment overrides only the keys that are `per_session`."""
    try:
        settings = read_all(read_settings(home.config))
    except FileNotFoundError:
        raise ConfigError(f"there is no {home.config} yet; run `relay-fsm setup`") from None
    except OSError as error:
        raise ConfigError(f"{home.config}: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(f"{home.config}: {error}") from None
    for name, key in all_keys().items():
        variable = f"SIGNAL_CC_{name.upper()}"
        if (key.per_session or not for_session) and (text := environ.get(variable)):
            try:
                settings[name] = key.read(None if text == "null" else text)
            except ValueError as error:
                raise ConfigError(f"{variable}: {error}") from None
    try:
        return assemble(settings)
    except ValueError as error:
        raise ConfigError(f"{home.config}: {error}") from None


def read_all(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each value as the relay takes it. A ValueError names a bad key or value."""
    keys = all_keys()
    for name in settings:
        if name not in keys:
            from difflib import get_close_matches

            nearest = get_close_matches(name.strip().lower(), keys, n=1, cutoff=0.5)
            advice = f'; did you mean "{nearest[0]}"?' if nearest else ""
            raise ValueError(f"unknown key {quoted(name)}{advice}")
    return {name: keys[name].read(value) for name, value in settings.items()}


def assemble(settings: Mapping[str, Any]) -> Config:
    """From values that have been read. A ValueError says how they do not go together."""
    config = Config({name: value for name, value in settings.items() if value is not None})
    for name, other in registry.channels().items():
        is_meant = name != config.channel_type and config.keys() & other.telltales
        if is_meant and "channel_type" not in config:
            raise ValueError(
                f'it has keys for {other.title}: add "channel_type": "{name}", or remove them'
            )
    for spec in (config.channel, *registry.clients(), *registry.features()):
        if spec.config:
            spec.config(config).check()
    return config
