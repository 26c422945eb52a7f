"""Makes PDFs, and uploads files over REST."""

import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def pdf(*pages, password=None, strokes=0):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    writer, saved = PdfWriter(), io.BytesIO()
    for text in pages:
        page, drawing = writer.add_blank_page(600, 800), DecodedStreamObject()
        drawing.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode() + b" 1 1 m" * strokes)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
        page.replace_contents(drawing.flate_encode())
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    writer.write(saved)
    return saved.getvalue()


async def upload(v3, data, kind="text/plain", name="file", headers=None, **fields):
    return await v3.http.post(
        f"{v3.root}/sessions/s/messages/upload",
        files={"file": (name, data, kind)},
        data={"peer_id": "ada", **fields},
        headers=headers,
    )
