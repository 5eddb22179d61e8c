"""Rendering a template. Everything put in one is escaped."""

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from worker.console import charts, formats
from worker.months import month_text
from worker.records import UNIT

_TEMPLATES = Environment(
    loader=PackageLoader("worker.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(address=formats.address, UNIT=UNIT, CHART_HEIGHT=charts.HEIGHT)
_TEMPLATES.filters.update(
    brief=formats.brief,
    exact_score=formats.exact_score,
    count="{:,}".format,
    exact=formats.exact,
    fixed=formats.fixed,
    moment=formats.moment,
    money=formats.money,
    month_name="{:%B %Y}".format,
    month_text=month_text,
    part_of=formats.part_of,
    percent=formats.percent,
    score=formats.score,
    shade=formats.shade,
    web_link=formats.web_link,
)


def render(template: str, status: int = 200, **values: object) -> HTMLResponse:
    page = _TEMPLATES.get_template(f"{template}.html").render({"caller": None} | values)
    return HTMLResponse(page.encode(errors="replace"), status)
