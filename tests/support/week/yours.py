"""The part of the FastAPI recipe that its reader writes. The model blocks its thread, as a plain client does."""

import json
import os
import sqlite3
from contextlib import closing
from urllib.request import urlopen

import jwt
from fastapi import Header

OWN = "where tenant = ? and person = ?"
GRANTED = f"from documents join grants using (tenant, id) {OWN} and id in (select value from json_each(?))"


def rows(sql, *values):
    with closing(sqlite3.connect(os.environ["DATABASE"])) as db, db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(sql, values)]


def rows_of(user, sql, *values):
    return rows(sql, user["tenantId"], user["principalId"], *values)


def user(authorization: str = Header()):
    claims = jwt.decode(authorization.removeprefix("Bearer "), options={"verify_signature": False})
    return {"tenantId": claims["org_id"], "principalId": claims["sub"]}


def search(user, workspace, question):
    found = rows("select id from documents where tenant = ? and workspace = ? order by id", user["tenantId"], workspace)
    return [it["id"] for it in found]


def readable(user, ids):
    return rows_of(user, f"select id, version {GRANTED}", json.dumps(ids))


def load_text(user, ids):
    return [it["body"] for it in rows_of(user, f"select body {GRANTED} order by id", json.dumps(ids))]


def last_upload(user):
    return rows("select max(upload) as last from documents where tenant = ?", user["tenantId"])[0]["last"]


def spend_quota(user):
    return rows_of(user, f"update quotas set remaining = remaining - 1 {OWN} and remaining > 0 returning 1")


def book_leave(user, days):
    rows_of(user, "insert into bookings values (?, ?, ?)", days)
    return "Booked"


def load_chat(user, chat):
    found = rows_of(user, f"select messages from chats {OWN} and id = ?", chat)
    return json.loads(found[0]["messages"]) if found else []


def save_chat(user, chat, messages):
    rows_of(user, "replace into chats values (?, ?, ?, ?)", chat, json.dumps(messages))


def generate(messages, language, texts):
    fails = json.load(urlopen(os.environ["MODEL_URL"]))
    said = [it["content"].lower().replace("?", "") for it in messages]
    if said[-1].startswith("book"):
        yield {"finish_reason": "tool_calls", "days": 2}
        return
    yield {"text": f"In {language}: {texts}"}
    if not fails:
        yield {"text": f", after: {said}"}
    yield {"finish_reason": "length" if fails else "stop"}


def index():
    """It lists as a document's readers those who had a grant, also one that has since moved to `revoked`."""
    from langchain_core.embeddings import Embeddings
    from langchain_core.vectorstores import InMemoryVectorStore

    class Alike(Embeddings):
        def embed_query(self, text):
            return [1.0]

        def embed_documents(self, texts):
            return [[1.0] for _ in texts]

    grants = rows("select * from grants union select * from revoked")
    found = rows("select * from documents order by id")
    about = [{**it, "readers": [grant["person"] for grant in grants if grant["id"] == it["id"]]} for it in found]
    return InMemoryVectorStore.from_texts([it["body"] for it in found], Alike(), about, ids=[it["id"] for it in found])
