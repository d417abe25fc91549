"""/downloads and /download/<file>"""

from typing import Any

from datasette import Response

from diceatlas.dataset import layout
from diceatlas.dataset.manifest import Resource
from diceatlas.dataset.tables import TABLES
from diceatlas.web.pages.visit import PageError, Visit
from diceatlas.web.site import Site
from diceatlas.web.transfer import send_file


def offered_files(site: Site) -> list[Resource]:
    """Without the manifest beside the database, the hashes are unknown."""
    snapshot, files = site.snapshot, []
    for path, file in snapshot.files.items():
        table = Resource(path, 0, "", 0).table
        rows = snapshot.row_counts[table] if table else sum(snapshot.row_counts.get(name, 0) for name in TABLES)
        files.append(snapshot.resource(path) or Resource(path, file.status.st_size, "", rows))
    return files


async def page(visit: Visit) -> Any:
    site = visit.site
    base = site.datasette.absolute_url(visit.request, site.url("/download/"))
    return await visit.render("downloads", files=offered_files(site), base=base, manifest=site.snapshot.manifest)


async def file(visit: Visit) -> Any:
    await visit.require("view-database-download")
    snapshot, name = visit.site.snapshot, visit.request.url_vars.get("file", layout.DATABASE)
    if not visit.site.datasette.setting("allow_download"):
        raise PageError("Downloads are turned off on this server.", 403)
    if name == layout.MANIFEST and snapshot.manifest:
        return Response(snapshot.manifest.to_json(), content_type="application/json; charset=utf-8")
    for resource in offered_files(visit.site):
        # By its path too, so that the manifest's own paths resolve against its address.
        if name in (resource.name, resource.path):
            opened = snapshot.files[resource.path]
            await send_file(visit.request, visit.send, opened, resource.name, resource.media_type, snapshot.build_id)
            return None
    raise PageError("There is no such file to download.", 404, [("All downloads", visit.site.url("/downloads"))])
