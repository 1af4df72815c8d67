"""Fill in a page. Everything in it is escaped, and it loads nothing from elsewhere."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from neuromorph.report.wording import plain_number


def render_page(page: str, /, **content: Any) -> str:
    """The HTML of the "report" or the "review", with this content."""
    environment = Environment(
        loader=PackageLoader(f"neuromorph.{page}", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = plain_number
    return environment.get_template(f"{page}.html").render(content)


def data_uri(content: bytes, media_type: str) -> str:
    """A file as an address that holds it."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
