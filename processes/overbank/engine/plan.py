"""A checked request, as a list of distinct calls in an order in which they can run.

A job's plan is stored in the database, so a change to these classes needs a migration.
"""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict

from overbank.store.reference import result_folder, upload_folder


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class FromStep(StrictModel):
    step: int
    output: str


class FromFile(StrictModel):
    href: str
    """How the file is named in a request that replays this one."""
    path: str
    options: dict[str, str]


class FromUpload(StrictModel):
    href: str
    upload: str
    name: str
    options: dict[str, str]


class FromResult(StrictModel):
    href: str
    result: str
    output: str
    type: str
    options: dict[str, str]


type DataLink = FromFile | FromUpload | FromResult
type Link = FromStep | DataLink
type Links = Link | list[Link] | dict[str, Link]


class Call(StrictModel):
    process: str
    values: dict[str, Any]
    links: dict[str, Links]
    path: str = ""
    """Where the call is nested in the request, such as `model.samples.`. Messages use it."""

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
        """Return the call's inputs, with each link replaced by `follow(input_name, link)`."""

        def followed(name: str, links: Links) -> Any:
            if isinstance(links, dict):
                return {key: follow(name, link) for key, link in links.items()}
            if isinstance(links, list):
                return [follow(name, link) for link in links]
            return follow(name, links)

        return {name: followed(name, links) for name, links in self.links.items()} | self.values


class Plan(StrictModel):
    calls: list[Call]
    """The last call is the one that was requested. The others supply its inputs."""
    origins: dict[str, str] = {}
    """The URL that each downloaded input came from, by the href of its stored copy."""
    restores: str | None = None
    """If this plan repeats a job to restore a lost result, the key of that result."""

    def folders(self) -> set[str]:
        """Return the folders in the store that the plan reads or restores."""
        links = [link for call in self.calls for link in call.each_link()]
        uploads = {upload_folder(each.upload) for each in links if isinstance(each, FromUpload)}
        keys = [self.restores, *(each.result for each in links if isinstance(each, FromResult))]
        return uploads | {result_folder(key) for key in keys if key}

    def request(self, base: str = "", step: int = -1) -> dict[str, Any]:
        """Return a request that replays the plan, with every default filled in.

        `base` is the server's URL, which is put before each link to an upload or a result.
        """
        call = self.calls[step]

        def follow(_: str, link: Link) -> dict[str, Any]:
            if isinstance(link, FromStep):
                return self.request(base, link.step) | {"outputs": {link.output: {}}}
            return {"href": link.href if isinstance(link, FromFile) else base + link.href}

        objects = {
            name: {"value": each} for name, each in call.values.items() if isinstance(each, dict)
        }
        return {"process": call.process, "inputs": call.inputs(follow) | objects}
