"""The review page's server. It listens on loopback, and takes writes only from its own page."""

import re
import secrets
import socket
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import uvicorn
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from neuromorph.dataset.layout import Dataset
from neuromorph.decision import Kind
from neuromorph.errors import NeuromorphError
from neuromorph.launcher import LOOPBACK
from neuromorph.report.html import render_page
from neuromorph.review.desk import CLEARED, Desk
from neuromorph.review.views import Views
from neuromorph.spine.columns import CLASSES

_MAX_UPLOAD = 200_000_000  # Bytes. A soma takes a hundredth of that.
# Plotly compiles its array code, and styles its own elements.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'"
)
Coordinate = Annotated[float, Field(gt=-1e9, lt=1e9)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Handler = Callable[[Request], Awaitable[Any]]


class _Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    decision: str = ""
    shape_class: str = ""
    base: Point | None = None
    tip: Point | None = None
    cut: str = ""


class _Item(BaseModel):
    kind: Kind
    id: str
    why: str = ""
    seen: str | None = None


class _Decide(_Item):
    changes: _Changes
    undone: _Changes = _Changes()


class _Click(BaseModel):
    dendrite: str
    point: Point
    why: str = ""


class _Site:
    """Handlers never wait in the middle of their work, so they run one at a time."""

    def __init__(self, dataset: Dataset, who: str | None) -> None:
        self._dataset = dataset
        self._token = secrets.token_urlsafe()
        self._views = Views(Desk(dataset, who))
        if not self._views.desk.catalogue.verdicts:
            raise NeuromorphError("there is no mesh to review. Use `neuromorph run` first")

    @property
    def views(self) -> Views:
        if not self._views.desk.catalogue.is_current:
            self._views = Views(Desk(self._dataset, self._views.desk.who))
        return self._views

    def route(self, handler: Handler, method: str) -> Route:
        async def endpoint(request: Request) -> Response:
            if method == "POST" and not self._is_from_our_page(request):
                return _refusal("this server takes decisions only from its page. Reload it", 403)
            try:
                return JSONResponse(await handler(request), headers={"cache-control": "no-store"})
            except ValidationError:
                return _refusal("the request is not one of the page's. Reload it", 400)
            except (NeuromorphError, OSError) as error:
                return _refusal(str(error), 400)

        return Route(f"/api/{handler.__name__}", endpoint, methods=[method])

    def _is_from_our_page(self, request: Request) -> bool:
        origin = f"http://{request.headers['host']}"
        token = request.headers.get("x-review-token", "").encode()
        is_ours = secrets.compare_digest(token, self._token.encode())
        return is_ours and request.headers.get("origin", origin) == origin

    async def page(self, _: Request) -> Response:
        page = render_page(
            "review",
            name=self._dataset.root.name,
            token=self._token,
            who=self._views.desk.who,
            classes=CLASSES,
            cleared=CLEARED,
        )
        headers = {"content-security-policy": _POLICY, "cache-control": "no-store"}
        return HTMLResponse(page, headers=headers)

    async def queue(self, _: Request) -> Any:
        catalogue = self.views.desk.catalogue
        waiting = [
            {"kind": kind, "id": item, "status": "lapsed" if has_lapsed else verdict.status}
            for (kind, item), verdict, has_lapsed in catalogue.queue()
        ]
        return {"waiting": waiting, "unseen": catalogue.unseen()}

    async def stamp(self, _: Request) -> Any:
        return self._views.desk.catalogue.stamp()

    async def search(self, request: Request) -> Any:
        found = self.views.desk.catalogue.search(request.query_params.get("text", ""))
        return [{"kind": kind, "id": item} for kind, item in found]

    async def item(self, request: Request) -> Any:
        asked, views = _Item.model_validate(dict(request.query_params)), self.views
        return views.of(views.desk.find(asked.id, asked.kind))

    async def spine_at(self, request: Request) -> Any:
        click, views = _Click.model_validate_json(await request.body()), self.views
        around = views.surroundings(views.desk.find(click.dendrite, "dendrite")[1])
        return around and around.spine_at(np.array(click.point))

    async def decide(self, request: Request) -> Any:
        asked = _Decide.model_validate_json(await request.body())
        changes, undone = (c.model_dump(exclude_unset=True) for c in (asked.changes, asked.undone))
        return self._decided(asked, changes, undone)

    async def mark(self, request: Request) -> Any:
        click, desk = _Click.model_validate_json(await request.body()), self.views.desk
        dendrite = desk.find(click.dendrite, "dendrite")[1]
        return {"id": desk.mark_spine(dendrite, click.point, click.why).id}

    async def cut(self, request: Request) -> Any:
        asked = _Item.model_validate(dict(request.query_params))
        if int(request.headers.get("content-length", _MAX_UPLOAD)) >= _MAX_UPLOAD:
            raise NeuromorphError(f"the file is past {_MAX_UPLOAD / 1e6:.0f} MB. Make it coarser")
        content, desk = await request.body(), self.views.desk
        typed = re.sub(r"[^\w.-]", "_", request.query_params.get("name", ""), flags=re.ASCII)
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, typed[-100:].lstrip(".") or "cut")).write_bytes(content)
            name = desk.keep_cut(desk.find(asked.id, asked.kind), file)
        return self._decided(asked, {"cut": name}, {})

    def _decided(self, asked: _Item, changes: dict[str, Any], undone: dict[str, Any]) -> Any:
        """The request that would undo these changes."""
        desk = self.views.desk
        key = desk.find(asked.id, asked.kind)
        earlier = asdict(desk.decide(key, changes, asked.why, asked.seen, undone)[0])
        before = {name: earlier[name] for name in changes}
        item = {"kind": asked.kind, "id": asked.id, "why": earlier["why"]}
        return item | {"changes": before, "undone": changes}


def review_app(dataset: Dataset, who: str | None = None) -> Starlette:
    """The page, its files and its calls."""
    site = _Site(dataset, who)
    plotly = FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))
    routes = [
        Route("/", site.page),
        Route("/plotly.js", plotly),
        Mount("/page", StaticFiles(packages=[("neuromorph.review", "page")])),
        *(site.route(h, "GET") for h in (site.queue, site.stamp, site.search, site.item)),
        *(site.route(h, "POST") for h in (site.spine_at, site.decide, site.mark, site.cut)),
    ]
    # Any other name for this address is a stranger's page, by DNS rebinding.
    guard = Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    return Starlette(routes=routes, middleware=[guard])


def serve_review(
    folder: str | Path = ".",
    port: int = 3001,
    *,
    who: str | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve the review page until interrupted. ``on_ready`` is given its address."""
    app = review_app(Dataset.open(folder), who)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise NeuromorphError(f"port {port} is in use, or not allowed. Give another") from error
    with listener:
        on_ready(f"http://{LOOPBACK}:{listener.getsockname()[1]}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])


def _refusal(message: str, status: int) -> Response:
    return JSONResponse({"error": message}, status)
