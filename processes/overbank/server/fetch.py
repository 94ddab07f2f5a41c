"""Downloading an input from another server, without letting a client reach a private one."""

import asyncio
import socket
from collections.abc import Collection
from ipaddress import ip_address
from pathlib import Path
from ssl import create_default_context

import httpx

from overbank.api import InputError
from overbank.server.service import Service
from overbank.server.uploads import file_name, keep

MOST_REDIRECTS = 5


async def fetch(service: Service, label: str, href: str, media_type: str | None) -> Path:
    try:
        url = httpx.URL(href)
        for _ in range(MOST_REDIRECTS + 1):
            address = await _address(label, url, service.config.settings.private_hosts)
            # Connect to the address that was checked: a second look-up could give another.
            async with (
                httpx.AsyncClient(
                    timeout=60, trust_env=False, verify=create_default_context()
                ) as client,
                client.stream(
                    "GET",
                    url.copy_with(host=address),
                    headers={"Host": url.netloc.decode()},
                    extensions={"sni_hostname": url.raw_host.decode()},
                ) as response,
            ):
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                    continue
                if not response.is_success:
                    raise InputError(label, f"{url.host} answered {response.status_code}")
                media_type = media_type or response.headers.get("content-type")
                name = file_name(label, httpx.URL(href).path, media_type)
                return await keep(service, name, response.aiter_bytes())
    except (httpx.HTTPError, httpx.InvalidURL, socket.gaierror, UnicodeError) as error:
        raise InputError(label, f"its href could not be fetched: {error!r}") from None
    raise InputError(label, "its href redirects too often")


async def _address(label: str, url: httpx.URL, private_hosts: Collection[str]) -> str:
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(label, "an href must be an http, https or file URL")
    found = await asyncio.get_running_loop().getaddrinfo(url.host, None, type=socket.SOCK_STREAM)
    addresses = sorted((ip_address(entry[4][0]) for entry in found), key=lambda each: each.version)
    if url.host not in private_hosts and not all(address.is_global for address in addresses):
        raise InputError(
            label,
            f"{url.host} is a private address. Upload the file, or have the operator list the "
            "host under overbank.private_hosts.",
        )
    return str(addresses[0])
