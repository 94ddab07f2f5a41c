"""A checked request: its steps in an order that they can run in, each one once.

A job's plan is kept in its record, so these classes are part of the database's format.
"""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict

from overbank.store.reference import result_folder, upload_folder


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class FromStep(Part):
    step: int
    output: str


class FromFile(Part):
    href: str
    """What names it in a request that replays this one."""
    path: str
    options: dict[str, str]


class FromUpload(Part):
    href: str
    upload: str
    name: str
    options: dict[str, str]


class FromResult(Part):
    href: str
    result: str
    output: str
    type: str
    options: dict[str, str]


type Found = FromFile | FromUpload | FromResult
type Link = FromStep | Found
type Links = Link | list[Link] | dict[str, Link]


class Call(Part):
    process: str
    values: dict[str, Any]
    links: dict[str, Links]
    path: str = ""
    """The inputs that lead to it in the request, as in `model.samples.`, for messages."""

    def each_link(self) -> Iterator[Link]:
        for links in self.links.values():
            if isinstance(links, dict):
                yield from links.values()
            else:
                yield from links if isinstance(links, list) else [links]

    @property
    def needs(self) -> set[int]:
        return {link.step for link in self.each_link() if isinstance(link, FromStep)}

    def inputs(self, follow: Callable[[str, Link], Any]) -> dict[str, Any]:
        """Its values, and whatever `follow` makes of each link and the name of its input."""

        def followed(name: str, links: Links) -> Any:
            if isinstance(links, dict):
                return {key: follow(name, link) for key, link in links.items()}
            if isinstance(links, list):
                return [follow(name, link) for link in links]
            return follow(name, links)

        return {name: followed(name, links) for name, links in self.links.items()} | self.values


class Plan(Part):
    calls: list[Call]
    """The last is the one that was asked for."""
    origins: dict[str, str] = {}
    """For each upload that the server fetched, by its href: where from."""

    def folders(self) -> set[str]:
        """What it reads from the store."""
        links = [link for call in self.calls for link in call.each_link()]
        uploads = {upload_folder(each.upload) for each in links if isinstance(each, FromUpload)}
        return uploads | {
            result_folder(each.result) for each in links if isinstance(each, FromResult)
        }

    def request(self, base: str = "", step: int = -1) -> dict[str, Any]:
        """A request that replays it, with every default spelled out. `base` starts its hrefs."""
        call = self.calls[step]

        def follow(_: str, link: Link) -> dict[str, Any]:
            if isinstance(link, FromStep):
                return self.request(base, link.step) | {"outputs": {link.output: {}}}
            return {"href": link.href if isinstance(link, FromFile) else base + link.href}

        objects = {
            name: {"value": each} for name, each in call.values.items() if isinstance(each, dict)
        }
        return {"process": call.process, "inputs": call.inputs(follow) | objects}
