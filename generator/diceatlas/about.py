"""The project's version and licence, as datasets and small files state them."""

from functools import cache

LICENSE = "CC0-1.0"
LICENSE_URL = "https://creativecommons.org/publicdomain/zero/1.0/"


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("diceatlas")


def credits() -> dict[str, str]:
    return {"generator": f"diceatlas {version()}", "license": LICENSE}
