"""Makes one kind of call with a real SDK for each line of its input, and prints what the SDK gave."""

import json
import sys

import anthropic
import instructor
import openai
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

SCHEMA = {"type": "object", "properties": {}}


def with_openai(url, headers, messages, stream):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="k", default_headers=headers, max_retries=0)
    tools = [{"type": "function", "function": {"name": "book", "parameters": SCHEMA}}]
    while True:
        if stream:
            with client.chat.completions.stream(model="m", messages=messages, tools=tools) as events:
                reply = events.get_final_completion().choices[0].message
        else:
            reply = client.chat.completions.create(model="m", messages=messages, tools=tools).choices[0].message
        if not reply.tool_calls:
            return reply.content
        yield reply.tool_calls[0].id
        messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "Booked"}]


def with_responses(url, headers, messages, stream):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="k", default_headers=headers, max_retries=0)
    yield from ()
    if not stream:
        return client.responses.create(model="m", input=messages).output_text
    with client.responses.stream(model="m", input=messages) as events:
        return events.get_final_response().output_text


def with_anthropic(url, headers, messages, stream):
    client = anthropic.Anthropic(base_url=url, api_key="k", default_headers=headers, max_retries=0)
    request = {"model": "m", "max_tokens": 99, "messages": messages, "tools": [{"name": "book", "input_schema": SCHEMA}]}
    while True:
        if stream:
            with client.messages.stream(**request) as events:
                last = events.get_final_message().content[-1]
        else:
            last = client.messages.create(**request).content[-1]
        if last.type == "text":
            return last.text
        yield last.id
        result = {"type": "tool_result", "tool_use_id": last.id, "content": "Booked"}
        messages += [{"role": "assistant", "content": [last]}, {"role": "user", "content": [result]}]


def with_langchain(url, headers, messages, stream):
    model = ChatOpenAI(model="m", base_url=f"{url}/v1", api_key="k", default_headers=headers, max_retries=0, streaming=stream)
    model = model.bind_tools([{"name": "book", "parameters": SCHEMA}])
    while (reply := model.invoke(messages)).tool_calls:
        yield reply.tool_calls[0]["id"]
        messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0]["id"], "content": "Booked"}]
    return reply.text


class Leave(BaseModel):
    days: int = Field(gt=0)


def with_instructor(url, headers, messages, stream):
    client = instructor.from_openai(openai.OpenAI(base_url=f"{url}/v1", api_key="k", default_headers=headers, max_retries=0))
    yield from ()
    return client.chat.completions.create(model="m", messages=messages, response_model=Leave, max_retries=3).days


for line in sys.stdin:
    sdk, url, asker, question, stream = json.loads(line)
    calls = globals()[f"with_{sdk}"](url, {"Mayread-Asker": json.dumps(asker)}, [{"role": "user", "content": question}], stream)
    outcome = {"toolIds": []}
    try:
        while True:
            outcome["toolIds"].append(next(calls))
    except StopIteration as end:
        outcome["result"] = end.value
    except Exception as error:
        outcome["error"] = f"{type(error).__name__}: {error}"
    print(json.dumps(outcome), flush=True)
