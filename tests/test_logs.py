from relay_fsm import logs


def test_a_log_is_capped_and_private(tmp_path):
    log = logs.open_log(tmp_path / "desk.log")
    for _ in range(3000):
        log.info("x" * 1000)
    files = [path.stat() for path in tmp_path.iterdir()]
    assert len(files) == 2
    assert all(file.st_size <= logs.LIMIT and file.st_mode & 0o077 == 0 for file in files)


def test_a_token_is_masked(tmp_path):
    logs.open_log(tmp_path / "desk.log").info("POST /bot7000001:stand-in_SECRET/getMe")
    assert (tmp_path / "desk.log").read_text().endswith("POST /bot[hidden]/getMe\n")


def test_an_exception_is_logged_without_what_it_quotes(tmp_path):
    log = logs.open_log(tmp_path / "desk.log")
    words = "private" + " words"
    try:
        int(words)
    except ValueError:
        log.exception("failed for %s", "+15555550101")
    text = (tmp_path / "desk.log").read_text()
    assert "failed for [hidden]" in text
    assert "ValueError" in text
    assert words not in text
