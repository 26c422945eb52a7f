"""Files, as people and their programs save them."""

import io

import docx
import pytest

from tests.harness.uploads import pdf, upload

NOTE = "Zoë’s café\n\nCosts €5.\n"
JSON = '{\n "name":"Zo\\u00eb, a:b",\n "n" : [1.10,12345678901234567890.5], "n": {}\n}'


def word_file():
    document, saved = docx.Document(), io.BytesIO()
    document.add_heading("Zoë")
    first, second = document.add_table(2, 2).rows
    first.cells[0].merge(first.cells[1]).text = "Prices"
    second.cells[0].text, second.cells[1].text = "Tea", "€5"
    document.add_paragraph("That is ").add_run("all.").bold = True
    document.save(saved)
    return saved.getvalue()


READABLE = {
    "utf-8": (NOTE.encode(), "text/plain", NOTE),
    "notepad": (NOTE.replace("\n", "\r\n").encode("utf-8-sig"), "text/plain", NOTE),
    "powershell": (NOTE.encode("utf-16"), "text/plain; charset=utf-8", NOTE),
    "declared": (NOTE.encode("cp1252"), "text/markdown; charset=ISO-8859-1", NOTE),
    "untyped.MD": (NOTE.encode(), "application/octet-stream", NOTE),
    "a.docx": (word_file(), "application/octet-stream", "Zoë\n\nPrices\nTea | €5\n\nThat is all."),
    "empty": (b"", "text/plain", ""),
    "json": (
        JSON.encode("utf-16"),
        "application/json",
        '{"name": "Zoë, a:b", "n": [1.10, 12345678901234567890.5], "n": {}}',
    ),
    "pdf": (pdf("One.", "", "Two."), "application/pdf", "One.\n\n[Page 2 has no text]\n\nTwo."),
}
UNREADABLE = {
    "undeclared": (NOTE.encode("cp1252"), "text/plain", 422, "charset=windows-1252"),
    "no mark": ("notes".encode("utf-16-le"), "text/plain", 422, "NUL"),
    "charset": (b"notes", "text/plain; charset=rot13", 422, "Unknown charset"),
    "json": (b'{"a": 1,\n}', "application/json", 422, "not valid JSON"),
    "deep": (b"[" * 200_000, "application/json", 422, "nested too deeply"),
    "scan": (pdf(""), "application/pdf", 422, "OCR"),
    "locked": (pdf("One.", password="secret"), "application/pdf", 422, "password"),
    "cut short": (pdf("One.")[:200], "application/pdf", 422, "export it again"),
    "image": (b"\x89PNG", "image/png", 415, "image/png"),
    "just over": (b"a" * (5 * 2**20 + 1), "text/plain", 413, "5 MiB"),
    "far over": (b"a" * 6 * 2**20, "text/plain", 413, "5 MiB"),
}


@pytest.mark.parametrize("case", READABLE)
async def test_a_file_is_stored_as_its_text(v3, case):
    data, kind, text = READABLE[case]
    reply = await upload(v3, data, kind, name=case)

    assert reply.status_code == 201, reply.text
    assert [message["content"] for message in reply.json()] == [text]


@pytest.mark.parametrize("case", UNREADABLE)
async def test_a_file_that_cannot_be_read_for_sure_is_refused_with_the_cause(v3, case):
    data, kind, status, cause = UNREADABLE[case]
    reply = await upload(v3, data, kind)

    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert await v3.listed("/sessions/s/messages/list") == []


@pytest.mark.parametrize("field", ["metadata", "configuration", "created_at"])
async def test_a_malformed_field_is_named(v3, field):
    reply = await upload(v3, b"notes", **{field: "{"})
    assert (reply.status_code, field in reply.text) == (422, True)


async def test_a_long_file_is_cut_at_paragraphs_and_a_retry_adds_nothing(v3):
    # Each paragraph is the same, and fills a message: more of them than one batch holds.
    text = ("word " * 2600 + "\n\n") * 102
    fields = {
        "created_at": "2024-01-01T00:00:00Z",
        "configuration": '{"reasoning": {"enabled": false}}',
        "headers": {"Idempotency-Key": "once"},
    }
    first, again = [(await upload(v3, text.encode(), **fields)).json() for _ in range(2)]

    assert "".join(message["content"] for message in first) == text
    assert all(message["content"].endswith("\n\n") for message in first)
    assert again == first
    assert (await v3.post("/sessions/s/messages/list", size=1))["total"] == 102
    await v3.delete("", force=True, status=202)
