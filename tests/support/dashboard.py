import html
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

    def rows(self, path, **arguments):
        """The text of each cell of the page's table."""
        response = self.http.get(path, params=arguments)
        assert response.status_code == 200, response.text
        rows = re.findall(r"(?s)<tr>(.*?)</tr>", response.text.partition("<tbody>")[2])
        return [list(map(text_of, re.findall(r"(?s)<td.*?>(.*?)</td>", row))) for row in rows]


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<.*?>", "", markup)).split())
