import re

import httpx


class Dashboard:
    """A real `relay-fsm ui`, and a browser of sorts that has yet to sign in."""

    def __init__(self, process):
        self.process = process
        self.link = process.stdout.readline().strip()
        assert self.link, process.stderr.read()
        self.origin = self.link.partition("/?")[0]
        self.http = httpx.Client(base_url=self.origin, trust_env=False, timeout=60)

    def submit(self, path, **fields):
        token = re.search(r'name="csrftoken" value="(.*?)"', self.http.get("/").text)[1]
        data = {"csrftoken": token, **fields}
        return self.http.post(path, data=data, headers={"Origin": self.origin})
