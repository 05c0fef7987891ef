"""A service that only reads, behind the proxy. It verifies Mayread-Principal, and sends its receipt last."""

import hmac, json, os, sqlite3
from contextlib import closing

import jwt
from fastapi import Body, Depends, FastAPI, Header, HTTPException
from fastapi.responses import StreamingResponse

from pipeline import generate, search

ORIGIN_SECRET, ENGINE_TOKEN = os.environ["ORIGIN_SECRET"].strip(), os.environ["ENGINE_TOKEN"].strip()
app = FastAPI()


def readable(tenant, person, ids, columns="id, hash as version"):
    query = f"""select {columns} from documents join grants using (tenant, id)
                where tenant = ? and person = ? and id in (select value from json_each(?))"""
    with closing(sqlite3.connect("documents.db")) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(query, (tenant, person, json.dumps(ids)))]


def asker(mayread_principal: str = Header("")):
    try:
        return jwt.decode(mayread_principal, ORIGIN_SECRET, algorithms=["HS256"])
    except jwt.PyJWTError:
        raise HTTPException(401)


@app.post("/ask")
def ask(question: str = Body(embed=True), who=Depends(asker)):
    found = search(who["tenant"], question)
    documents = readable(who["tenant"], who["sub"], found, "id, hash as version, body")
    used = [{"id": it["id"], "version": it["version"]} for it in documents]
    withheld = list(set(found) - {it["id"] for it in documents})

    def events():
        for text in generate(question, [it["body"] for it in documents]):
            yield f"data: {json.dumps({'text': text})}\n\n"
        yield f": Mayread-Receipt: {json.dumps({'used': used, 'withheld': withheld})}\n\n"
        yield "data: [DONE]\n\n"

    return StreamingResponse(events(), media_type="text/event-stream", headers={"Mayread-Receipt": "follows"})


@app.post("/readable")
def engine(principal: dict = Body(), ids: list[str] = Body(), authorization: str = Header("")):
    if not hmac.compare_digest(authorization.encode(), f"Bearer {ENGINE_TOKEN}".encode()):
        raise HTTPException(401)
    return {"readable": readable(principal["tenantId"], principal["principalId"], ids)}
