"""Small sources in each format, built from the formats' descriptions."""

import json
import sqlite3
import zipfile
from contextlib import closing

MARCH = 1709285400  # 2024-03-01 09:30 UTC.


def chatgpt_conversation(name, *said, **fields):
    """Each of `said` is (role, parts), with optional fields of the message."""
    mapping, parent = {"root": {"message": None, "parent": None}}, "root"
    for number, (role, parts, *more) in enumerate(said):
        content = {"content_type": "multimodal_text", "parts": parts}
        message = {"author": {"role": role}, "content": content, "create_time": MARCH + number}
        mapping[f"n{number}"] = {"parent": parent, "message": message | dict(*more)}
        parent = f"n{number}"
    known = {"id": name, "title": f"About {name}", "create_time": MARCH, "current_node": parent}
    return known | {"mapping": mapping} | fields


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return path


def as_lines(path, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(v if isinstance(v, str) else json.dumps(v) for v in values))
    return path


def hermes_home(home, sessions, messages):
    (home / "memories").mkdir(parents=True)
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        db.execute(
            "CREATE TABLE sessions (id, source, user_id, parent_session_id, end_reason, started_at)"
        )
        db.execute(
            "CREATE TABLE messages"
            " (id INTEGER PRIMARY KEY, session_id, role, content, timestamp, active, compacted)"
        )
        db.executemany("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?)", sessions)
        db.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", messages)
    return home
