"""For a feature's card on the dashboard."""

from functools import cache
from importlib.resources import files

from jinja2 import Template  # which comes with the dashboard


def render(package: str, **values: object) -> str:
    """That package's card.html, with every value escaped."""
    return str(_template(package).render(values))


@cache
def _template(package: str) -> Template:
    template: Template = Template(
        (files(package) / "card.html").read_text("utf-8"), autoescape=True
    )
    return template
