"""A search that finds the same documents for every question, and a model that repeats them."""

import os
import time
from uuid import uuid4


def search(tenant, question):
    return ["holiday", "เงินเดือน"]


def generate(question, texts):
    yield str(uuid4())
    # A test keeps the stream open for as long as this file is there.
    while os.path.exists("paused"):
        time.sleep(0.01)
    yield from texts
    if question == "crash":
        raise RuntimeError("the model failed")
