"""A file gives the same text however it was saved, or else an error that says how to save it."""

from io import BytesIO

import pytest

from diceatlas.errors import BadInputError
from diceatlas.text_files import read_text

TEXT = 'title "Würfel – ½"\n1d6×10\n'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
def test_every_usual_encoding_is_read(encoding, line_end):
    assert read_text(BytesIO(TEXT.replace("\n", line_end).encode(encoding)), "a.dice") == TEXT


@pytest.mark.parametrize("text", ["", "1", "1d6×10", '<?xml encoding="koi8-r"?> ü', '# <meta charset="big5"> ü'])
def test_short_or_misleading_text_is_still_utf_8(text):
    assert read_text(BytesIO(text.encode()), "a.dice") == text


@pytest.mark.parametrize("raw", [TEXT.encode("utf-16")[:-1], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"1d6 # \x81\x8d"])
def test_damaged_text_is_refused(raw):
    with pytest.raises(BadInputError, match=r"a\.dice: .* Save it as UTF-8"):
        read_text(BytesIO(raw), "a.dice")
