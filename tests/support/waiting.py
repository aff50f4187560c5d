import time

PATIENCE = 60  # only a failing test waits this long


def wait_until(check, what, timeout=PATIENCE):
    """Return the first truthy result of `check`."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(0.02)
    return result
