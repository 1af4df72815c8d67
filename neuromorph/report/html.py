"""Fill in the report's page. Everything in it is escaped, and it loads nothing from elsewhere."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_page(**content: Any) -> str:
    """The HTML of ``page/report.html`` with this content."""
    environment = Environment(
        loader=PackageLoader("neuromorph.report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    return environment.get_template("report.html").render(content)


def data_uri(content: bytes, media_type: str) -> str:
    """A file as an address that holds it."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _cell(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return (
            f"{value:,.0f}" if float(value).is_integer() or abs(value) >= 1000 else f"{value:.3g}"
        )
    return "" if value is None else str(value)
