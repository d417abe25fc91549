"""/about"""

from typing import Any

from diceatlas.dataset.layout import FORMAT_VERSION
from diceatlas.mechanics import MECHANICS
from diceatlas.notation.limits import FULL_BUDGET
from diceatlas.web.live import MOST_HEAVY_JOBS, SITE_BUDGET
from diceatlas.web.pages.visit import Visit


def _in_words(name: str, block: dict[str, list[object]]) -> str:
    given = [f"{key} {', '.join(str(v).replace('..', ' to ') for v in values)}" for key, values in block.items()]
    left_out = [p.name for p in MECHANICS[name].parameters if p.name not in block] if name in MECHANICS else []
    return "; ".join([*given, *(f"every {parameter}" for parameter in left_out)]) or "all"


async def page(visit: Visit) -> Any:
    snapshot = visit.site.snapshot
    grid = snapshot.manifest.grid if snapshot.manifest else {}
    return await visit.render(
        "about",
        coverage={name: [_in_words(name, block) for block in blocks] for name, blocks in grid.items()},
        counts=snapshot.row_counts,
        build_id=snapshot.build_id,
        format_version=FORMAT_VERSION,
        common=[mechanic for mechanic in MECHANICS.values() if mechanic.common_rule],
        site_budget=SITE_BUDGET,
        full_budget=FULL_BUDGET,
        heavy_jobs=MOST_HEAVY_JOBS,
    )
