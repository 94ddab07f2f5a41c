"""A job's results, in the form that its request asked for."""

import base64
import json
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse

from overbank.api.types import JSON
from overbank.engine.jobs import UNFINISHED, Job
from overbank.server.problems import ProblemError
from overbank.server.service import Service
from overbank.server.status import find_job, job_url
from overbank.store.reference import Stored


def get_results(request: Request) -> Response:
    return answer(Service.of(request), request.path_params["job"])


def get_output(request: Request) -> Response:
    service, name = Service.of(request), request.path_params["output"]
    outputs = _outputs(service, find_job(service, request.path_params["job"]))
    if name not in outputs:
        raise ProblemError(404, f"This job has the outputs {', '.join(outputs)}, not {name}.")
    return _file(service, outputs[name])


def answer(service: Service, id: str) -> Response:
    job = find_job(service, id)
    outputs = _outputs(service, job)
    modes = job.request["outputs"] or dict.fromkeys(outputs)
    outputs = {name: outputs[name] for name in modes if name in outputs}
    raw = job.request["response"] == "raw"
    # In a document, files go by reference unless asked for by value.
    links = {
        name: f"{job_url(service, job)}/results/{name}"
        for name, stored in outputs.items()
        if modes[name] == "reference" or not (modes[name] or raw or stored.data_type == JSON)
    }
    if not raw:
        entries = {name: _entry(service, each, links.get(name)) for name, each in outputs.items()}
        return JSONResponse(entries)
    if len(links) == len(outputs):
        response = Response(status_code=204)
        for name, href in links.items():
            media_type = outputs[name].data_type.media_type
            response.headers.append("Link", f'<{href}>; rel="{name}"; type="{media_type}"')
        return response
    if len(outputs) == 1:
        return _file(service, *outputs.values())
    return _multipart(service, outputs, links)


def _outputs(service: Service, job: Job) -> dict[str, Stored]:
    if job.status in UNFINISHED:
        raise ProblemError(404, f"Job {job.id} is {job.status}.", "result-not-ready")
    if job.result is None:
        raise ProblemError(400 if job.bad_input else 500, job.message)
    outputs = service.store.outputs(job.result)
    if not outputs:
        raise ProblemError(410, f"The results of job {job.id} are no longer in the store.")
    return outputs


def _file(service: Service, stored: Stored) -> Response:
    path = service.store.export(stored)
    media_type = stored.data_type.media_type
    return FileResponse(
        path, media_type=media_type, filename=path.name, content_disposition_type="inline"
    )


def _entry(service: Service, stored: Stored, href: str | None) -> Any:
    media_type = stored.data_type.media_type
    if href:
        return {"href": href, "type": media_type}
    content = service.store.export(stored).read_bytes()
    if media_type == JSON.media_type:
        value = json.loads(content)
        # The standard lets no object stand bare, lest it be taken for a link.
        return {"value": value, "mediaType": media_type} if isinstance(value, dict) else value
    if media_type.startswith("text/"):
        return {"value": content.decode(), "mediaType": media_type}
    encoded = base64.b64encode(content).decode()
    return {"value": encoded, "mediaType": media_type, "encoding": "base64"}


def _multipart(
    service: Service, outputs: Mapping[str, Stored], links: Mapping[str, str]
) -> Response:
    boundary = secrets.token_hex(16)
    files = {name: service.store.export(outputs[name]) for name in outputs if name not in links}

    def parts() -> Iterator[bytes]:
        for name, stored in outputs.items():
            headers = [f"Content-ID: <{name}>", f"Content-Type: {stored.data_type.media_type}"]
            headers += [f"Content-Location: {links[name]}"] if name in links else []
            yield "\r\n".join([f"--{boundary}", *headers, "", ""]).encode()
            if name in files:
                yield from _chunks(files[name])
            yield b"\r\n"
        yield f"--{boundary}--\r\n".encode()

    return StreamingResponse(parts(), media_type=f"multipart/related; boundary={boundary}")


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            yield chunk
