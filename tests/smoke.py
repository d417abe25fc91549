"""For `make test-lowest`: serves a small dataset and reads a page of each kind, with no development tools."""

import sys

import httpx
from tests.support import serving

EXPECTED = {
    "/roll?q=3d6>=11": "50.00%",
    "/roll?q=100d100": "9,901",
    "/games/blades": "Partial success",
    "/games/blades.png": "PNG",
    "/dice/nds?roll=3d6&ways__gt=9": "10 rows",
    "/dice.csv?sql=select+dice_fraction('1d4!+>=+13')": "1/64",
}

with serving(sys.argv[1]) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as site:
    if wrong := [path for path, text in EXPECTED.items() if text not in site.get(path).text]:
        sys.exit(f"These pages are wrong: {wrong}")
print(f"{len(EXPECTED)} pages are right.")
