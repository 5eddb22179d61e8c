"""Rendering a template. Everything put in one is escaped."""

from fastapi.responses import HTMLResponse

from worker.console import charts, formats
from worker.months import month_text
from worker.records import UNIT
from worker.settlement.templating import templates_of

_TEMPLATES = templates_of("worker.console")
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
