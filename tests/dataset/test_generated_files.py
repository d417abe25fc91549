"""The committed files that `make schema` writes."""

import pytest

from diceatlas.dataset.schema.generated import generated_files
from support import ROOT


@pytest.mark.parametrize(("name", "text"), generated_files().items(), ids=generated_files())
def test_generated_files_are_fresh(name, text):
    assert (ROOT / name).read_text(encoding="utf-8") == text, "run make schema"
