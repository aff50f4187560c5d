"""Signal and Telegram measure text in UTF-16 units."""


def units(text: str) -> int:
    return len(_encode(text)) // 2


def shorten(text: str, limit: int) -> str:
    if units(text) <= limit:
        return text
    return _encode(text)[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore") + "…"


def _encode(text: str) -> bytes:
    return text.encode("utf-16-le", errors="surrogatepass")
