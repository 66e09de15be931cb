"""Routes for the named things that tasks refer to. Each kind has the same four."""

from typing import Annotated

from fastapi import APIRouter, Body

from hourhand.api.context import Changes, Core, Me, Paged
from hourhand.domain.resource import SPECS, Resource, ResourceKind, ResourceSpec
from hourhand.domain.values import Input, Line, Page
from hourhand.service.resources import Trial

router = APIRouter(tags=["resources"])

PATHS: dict[ResourceKind, str] = {
    "channel": "/channels",
    "endpoint": "/models",
    "secret": "/secrets",
    "project": "/projects",
    "cli_agent": "/cli-agents",
    "mcp_server": "/mcp-servers",
}


class ModelTest(Input):
    model: Line | None = None
    """An endpoint's name or `ENDPOINT:MODEL`. By default, the default model."""


@router.post("/channels/{name}/test")
async def try_channel(core: Core, me: Me, name: str) -> Trial:
    return await core.resources.try_channel(me, name)


@router.post("/models/test")
async def try_model(core: Core, me: Me, asked: ModelTest) -> Trial:
    return await core.resources.try_model(me, asked.model)


def _add_routes(kind: ResourceKind, path: str) -> None:
    def page(core: Core, me: Me, wanted: Paged) -> Page[Resource]:
        return core.resources.page(me, kind, wanted)

    def create(core: Core, me: Me, spec: ResourceSpec, replace: bool = False) -> Resource:
        return core.resources.create(me, spec, replace=replace)

    def update(core: Core, me: Me, name: str, changes: Changes) -> Resource:
        return core.resources.update(me, kind, name, changes)

    def delete(core: Core, me: Me, name: str) -> None:
        core.resources.delete(me, kind, name)

    create.__annotations__["spec"] = Annotated[SPECS[kind], Body()]
    router.get(path, name=f"list_{kind}s")(page)
    router.post(path, name=f"create_{kind}", status_code=201)(create)
    router.patch(f"{path}/{{name}}", name=f"update_{kind}")(update)
    router.delete(f"{path}/{{name}}", name=f"delete_{kind}", status_code=204)(delete)


for _kind, _path in PATHS.items():
    _add_routes(_kind, _path)
