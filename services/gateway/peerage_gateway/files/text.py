"""Turns an uploaded file into text."""

import io
import json
import logging
import re
from collections.abc import Iterator
from email.message import Message as MimeHeaders
from pathlib import PurePath
from typing import Any

from peerage_domain.errors import InvalidArgument, LimitExceeded, PeerageError
from peerage_domain.validation import clean_text

MAX_FILE_BYTES = 5 * 1024 * 1024
TOO_LARGE = f"The file is over {MAX_FILE_BYTES >> 20} MiB; upload it in parts."
MAX_PDF_PAGES = 2000
MAX_CHARS = 5_000_000

# Clients send these when they do not know the type, and Windows sends the last for a CSV file.
_VAGUE_TYPES = ("", "application/octet-stream", "application/vnd.ms-excel")
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_TYPE_BY_SUFFIX = {
    **dict.fromkeys((".txt", ".md", ".markdown", ".csv", ".tsv", ".log"), "text/plain"),
    ".json": "application/json",
    ".pdf": "application/pdf",
    ".docx": _WORD,
}
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[,:]|\s+')

# Its warnings quote the document.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class UnsupportedType(InvalidArgument):
    pass


def kind_of(content_type: str, name: str) -> str:
    kind = content_type.partition(";")[0].strip().lower()
    if kind in _VAGUE_TYPES:
        return _TYPE_BY_SUFFIX.get(PurePath(name).suffix.lower(), kind)
    return kind


def text_of(data: bytes, content_type: str, name: str) -> str:
    kind = kind_of(content_type, name)
    if kind == "application/pdf":
        return _pdf_text(data)
    if kind == _WORD:
        return _word_text(data)
    if kind == "application/json":
        return _respaced(_decoded(data, content_type))
    if kind.startswith("text/"):
        return _decoded(data, content_type)
    raise UnsupportedType(
        f"Cannot read a file of type {kind[:100]!r}; send text, JSON, PDF or Word's .docx."
    )


def _decoded(data: bytes, content_type: str) -> str:
    import webencodings

    headers = MimeHeaders()
    headers["content-type"] = content_type
    charset = headers.get_content_charset("utf-8")
    advice = "save it as UTF-8, or name its encoding, as in `text/plain; charset=windows-1252`"
    try:
        text, _ = webencodings.decode(data, charset, errors="strict")
    except LookupError:
        raise InvalidArgument(f"Unknown charset {charset[:40]!r}; {advice}.") from None
    except UnicodeDecodeError as problem:
        raise InvalidArgument(
            f"The file is not valid {charset} at byte {problem.start:,}; {advice}."
        ) from None
    if "\x00" in text:
        raise InvalidArgument(f"The file holds NUL bytes, so it is not {charset} text; {advice}.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def _respaced(text: str) -> str:
    """Token by token, so that long numbers and repeated keys stay as they were written."""
    try:
        json.loads(text or "null", parse_int=str, parse_float=str)
    except RecursionError:
        raise LimitExceeded("The JSON file is nested too deeply; flatten it.") from None
    except ValueError as problem:
        raise InvalidArgument(
            f"The file is not valid JSON: {problem}. Fix it, or upload it as text/plain."
        ) from None
    return clean_text(_JSON_TOKEN.sub(_respaced_token, text))


def _respaced_token(found: re.Match[str]) -> str:
    token = found[0]
    if token.startswith('"'):
        return json.dumps(json.loads(token), ensure_ascii=False) if "\\" in token else token
    return "" if token.isspace() else token + " "


def _word_text(data: bytes) -> str:
    import docx

    try:
        text = "\n\n".join(filter(None, _word_blocks(docx.Document(io.BytesIO(data)))))
    except MemoryError:
        raise
    except Exception as problem:  # From zipfile, lxml or python-docx itself.
        raise InvalidArgument(
            f"The file cannot be read as a .docx ({type(problem).__name__}); "
            "save it again, without a password."
        ) from None
    if len(text) > MAX_CHARS:
        raise LimitExceeded(f"The document has over {MAX_CHARS:,} characters; split it.")
    if not text:
        raise InvalidArgument("The document holds no text.")
    return clean_text(text)


def _word_blocks(container: Any) -> Iterator[str]:
    """Paragraphs and tables, in order. A table's row is one line."""
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            # A merged cell is listed once for each column that it covers.
            rows = (dict.fromkeys(row.cells) for row in block.rows)
            yield "\n".join(" | ".join(" ".join(_word_blocks(c)) for c in row) for row in rows)
        else:
            yield block.text.strip()


def _pdf_text(data: bytes) -> str:
    from pypdf.errors import FileNotDecryptedError

    try:
        pages = _pdf_pages(data)
    except (PeerageError, MemoryError):
        raise
    except FileNotDecryptedError:
        raise InvalidArgument("The PDF needs a password; upload a copy without one.") from None
    except Exception as problem:
        # A damaged file makes pypdf raise errors of any type.
        raise InvalidArgument(
            f"The file cannot be read as a PDF ({type(problem).__name__}); export it again."
        ) from None
    if not any(pages):
        raise InvalidArgument("The PDF holds no text. If it is a scan, run OCR on it first.")
    texts = (page or f"[Page {number} has no text]" for number, page in enumerate(pages, 1))
    return clean_text("\n\n".join(texts))


def _pdf_pages(data: bytes) -> list[str]:
    from pypdf import PdfReader

    pages, room = PdfReader(io.BytesIO(data)).pages, MAX_CHARS
    if len(pages) > MAX_PDF_PAGES:
        raise LimitExceeded(f"The PDF has over {MAX_PDF_PAGES:,} pages; upload it in parts.")
    texts = []
    for page in pages:
        texts.append(page.extract_text().strip())
        if (room := room - len(texts[-1])) < 0:
            raise LimitExceeded(f"The PDF has over {MAX_CHARS:,} characters; split it.")
    return texts
