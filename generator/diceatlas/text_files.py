"""Reads a text file however its editor saved it."""

import json
import logging
import re
from pathlib import Path
from typing import BinaryIO

from diceatlas.errors import BadInputError

MOST_BYTES = 2**20


def read_text_file(path: Path, name: str) -> str:
    """A file's text. `name` is what messages call it."""
    try:
        with path.open("rb") as file:
            return read_text(file, name)
    except (OSError, ValueError) as error:
        raise BadInputError(f"{name}: cannot be read ({getattr(error, 'strerror', error)}). Check the path.") from None


def read_text(file: BinaryIO, name: str) -> str:
    """An open file's text, with plain line ends. It may be in any form of Unicode, or in Windows' cp1252."""
    # Loaded on first use, so that a roll on the command line starts no slower for it.
    from bs4.dammit import UnicodeDammit

    if len(raw := file.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise BadInputError(f'{name}: the limit for this file is 1 MB. Shorten it, with ranges such as "1..100".')
    # It warns of an empty or damaged file, and we say more about either.
    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)
    decoded = UnicodeDammit(raw, user_encodings=[json.detect_encoding(raw), "cp1252"])
    text, encoding = decoded.unicode_markup or "", str(decoded.original_encoding)
    # Any other encoding is a guess. Nearly any bytes pass for cp1252, but a text in it has no nulls.
    is_sound = encoding.startswith("utf") or (encoding == "cp1252" and "\0" not in text)
    if text and (decoded.contains_replacement_characters or not is_sound):
        raise BadInputError(f"{name}: this is not a text file that can be read. Save it as UTF-8.")
    return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
