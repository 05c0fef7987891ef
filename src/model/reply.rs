//! What a model's reply said, and the form in which it is stored.

use super::prompt::Wanted;
use super::renew::IdPlaces;
use super::{Api, splice};
use crate::encoding::Bytes;
use crate::ending::usage::Usage;
use crate::ending::{OWN_OUTPUT, judge_reply};
use crate::framing::Framing;
use crate::json::{Json, Node};
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::text::{shown, text_of};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tsify::Tsify;

/// What is known of a call, apart from the bytes of its reply.
#[derive(Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ModelCall {
    pub path: String,
    pub framing: Framing,
    #[serde(default)]
    pub wanted: Wanted,
    /// The caller stopped reading before the body closed.
    pub hung_up: bool,
}

/// A reply that ended well.
#[derive(Debug, Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ModelReply {
    pub text: String,
    pub is_streamed: bool,
    pub usage: Usage,
    /// The names of the app's tools that it asks for.
    pub tools: Vec<String>,
    /// The ids of its items, by which a later step may name them.
    pub item_ids: Vec<String>,
    /// The reply as an entry keeps it, or else why no entry may.
    pub stored: Option<Bytes>,
    pub refusal: Option<Refusal>,
}

/// What a value in a reply or in one of its events is.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    Id,
    /// The id of a piece of reasoning. Gemini's is the id of a tool call, and is renewed with it. OpenAI's begins with
    /// `rs_` and is bound to its encrypted text, so it stays.
    ReasoningId,
    Stop,
    Usage,
    /// Holds text, unless it is a thought.
    Text(&'static str),
    /// A call of a tool, or in a stream a piece of one.
    Call,
    /// A piece of the arguments of the latest call.
    Arguments,
    /// Shows that the provider looked something up by itself.
    Lookup,
    /// Holds the [`MESSAGE`] fields.
    Message,
    /// An item of Responses, or a block of Anthropic's.
    Item,
    ItemId,
}

/// An event of Responses or Anthropic has the reply so far in its `response` or its `message`.
#[rustfmt::skip]
const FIELDS: &[(&str, Field)] = &[
    ("id", Field::Id), ("response_id", Field::Id), ("message.id", Field::Id),
    ("usage", Field::Usage), ("usage_metadata", Field::Usage), ("message.usage", Field::Usage),
    ("response.usage", Field::Usage), ("x_groq.usage", Field::Usage), ("choices[].usage", Field::Usage),
    ("choices[].finish_reason", Field::Stop), ("stop_reason", Field::Stop), ("delta.stop_reason", Field::Stop),
    ("choices[].message", Field::Message), ("choices[].delta", Field::Message),
    ("output[]", Field::Item), ("response.output[]", Field::Item),
    ("output[].id", Field::ItemId), ("response.output[].id", Field::ItemId), ("item.id", Field::ItemId), ("content[]", Field::Item), ("content_block", Field::Item),
    ("delta", Field::Text("text")), ("delta.partial_json", Field::Arguments),
    ("candidates[].content.parts[]", Field::Text("text")), ("candidates[].content.parts[].function_call", Field::Call),
    ("citations", Field::Lookup), ("search_results", Field::Lookup), ("sources", Field::Lookup),
    ("candidates[].grounding_metadata", Field::Lookup),
];

/// In a message of a chat completion.
#[rustfmt::skip]
const MESSAGE: &[(&str, Field)] = &[
    ("", Field::Text("content")), ("content[]", Field::Text("text")),
    ("tool_calls[]", Field::Call), ("function_call", Field::Call), ("reasoning_details[].id", Field::ReasoningId),
    ("annotations", Field::Lookup), ("executed_tools", Field::Lookup), ("context", Field::Lookup),
];

/// The error is why the reply did not end well.
pub fn judge(call: &ModelCall, body: &[u8], route: &Route) -> Result<ModelReply, Refusal> {
    let api = Api::of(&call.path).ok_or(Reason::OtherEndpoint)?;
    let text = text_of(body);
    let framing = call.framing.or_sniffed(&text);
    let usage = judge_reply(framing, body, call.hung_up, route)?;
    let mut reading = Reading::default();
    let mut stored = Vec::with_capacity(body.len());
    let mut ids = IdPlaces::default();
    // An event of these APIs has its data on one line.
    let lines: Vec<_> = if framing.is_stream() { text.split_inclusive(['\n', '\r']).collect() } else { vec![&*text] };
    for line in lines {
        let data = if framing == Framing::Events { line.strip_prefix("data:").unwrap_or_default() } else { line };
        let json = Json::parse(data);
        if json.root().is_absent() && !matches!(data.trim_ascii(), "" | "[DONE]") {
            return Err(Reason::Unfinished.into());
        }
        // Without events, Gemini's stream is an array.
        json.root().items().chain([json.root()]).for_each(|record| reading.read(record, FIELDS));
        stored.extend(line.strip_suffix(data).unwrap_or_default().as_bytes());
        splice(&mut stored, data, &std::mem::take(&mut reading.edits), &mut |out, old| match old.starts_with('"') {
            // The provider may hold the items of Responses, and be asked for them later by these ids.
            true if api == Api::Responses => out.extend(old.as_bytes()),
            true => ids.write(out, old),
            false => out.push(b'0'),
        });
    }
    if reading.stops_for_tools && reading.calls.is_empty() {
        return Err(Reason::Unfinished.into());
    }
    if call.wanted.max_output_tokens.is_some_and(|limit| usage.output_tokens >= Some(limit)) {
        return Err(Reason::StoppedEarly.into());
    }
    reading.judge_json(call.wanted.is_json)?;
    let refusal = reading.refusal(api, route);
    let stored = refusal.is_none().then(|| ids.before(&stored).into());
    let (is_streamed, tools) = (framing.is_stream(), reading.calls.into_iter().map(|call| call.name).collect());
    Ok(ModelReply { text: reading.text, is_streamed, usage, tools, item_ids: reading.item_ids, stored, refusal })
}

/// What the records of a reply have said so far.
#[derive(Default)]
struct Reading {
    text: String,
    calls: Vec<ToolCall>,
    item_ids: Vec<String>,
    /// Whether its stop reason says that it calls a tool.
    stops_for_tools: bool,
    has_lookup: bool,
    /// Where the current record has ids, which are strings, and token counts, which are numbers. The counts are stored
    /// as 0, and the ids are renewed on each hit, except those of Responses.
    edits: Vec<Range<usize>>,
}

#[derive(Default)]
struct ToolCall {
    name: String,
    arguments: String,
    /// A stream may send the pieces of several calls in turns, and tells them apart by this.
    index: String,
}

impl Reading {
    fn read(&mut self, record: Node, fields: &[(&str, Field)]) {
        for (path, field) in fields {
            record.at(path).into_iter().for_each(|value| self.take(*field, value));
        }
    }

    fn take(&mut self, field: Field, value: Node) {
        match field {
            Field::Id => self.edits.extend(value.text().map(|_| value.range())),
            Field::ReasoningId if value.word().starts_with("rs_") => {}
            Field::ReasoningId => self.take(Field::Id, value),
            Field::Stop => {
                self.stops_for_tools |= matches!(&*value.word(), "tool_calls" | "function_call" | "tool_use")
            }
            Field::Usage => self.edits.extend(value.numbers().map(Node::range)),
            Field::Text(_) if value.field("thought").boolean() == Some(true) => {}
            Field::Text(name) => self.text.push_str(&value.field(name).word()),
            Field::ItemId => self.item_ids.push(value.word().into()),
            Field::Lookup => self.has_lookup |= value.is_set(),
            Field::Message => self.read(value, MESSAGE),
            Field::Arguments => self.add_arguments("", value),
            Field::Call => {
                let named = [value.field("function"), value.field("custom")]
                    .into_iter()
                    .find(|it| it.is_object())
                    .unwrap_or(value);
                let index = value.field("index").raw();
                let name = named.field("name").text().filter(|name| !name.is_empty());
                self.calls.extend(name.map(|name| ToolCall {
                    name: name.into(),
                    index: index.into(),
                    ..Default::default()
                }));
                self.take(Field::Id, value.field("id"));
                self.add_arguments(index, named.field("arguments"));
            }
            Field::Item => match &*value.field("type").word() {
                "text" => self.take(Field::Text("text"), value),
                // Commentary is what a model says about its work before it answers. It is left out, as the answer may
                // have to be JSON.
                "message" if value.field("phase").word() == "commentary" => {}
                "message" => {
                    self.read(value, &[("content[]", Field::Text("text")), ("content[].annotations", Field::Lookup)])
                }
                "tool_use" | "mcp_tool_use" | "function_call" | "custom_tool_call" | "mcp_call" => {
                    self.take(Field::Call, value)
                }
                // Such as `computer_call`, which has no name.
                kind if kind.ends_with("_call") && !OWN_OUTPUT.contains(&kind) => {
                    self.calls.push(ToolCall { name: kind.into(), ..Default::default() })
                }
                kind => self.has_lookup |= kind.ends_with("_call") || kind == "server_tool_use",
            },
        }
    }

    fn add_arguments(&mut self, index: &str, piece: Node) {
        if let Some(call) = self.calls.iter_mut().rfind(|call| index.is_empty() || call.index == index) {
            call.arguments.push_str(&piece.word());
        }
    }

    fn judge_json(&self, wants_json: bool) -> Result<(), Refusal> {
        let is_json = |text: &str| !Json::parse(text).root().is_absent();
        let is_text_sound = !wants_json || !self.calls.is_empty() || is_json(&self.text);
        if is_text_sound
            && self.calls.iter().all(|ToolCall { arguments, .. }| arguments.is_empty() || is_json(arguments))
        {
            return Ok(());
        }
        let detail =
            Some("the model's text, or the arguments of one of its tool calls, should be JSON and are not".into());
        Err(Refusal { detail, ..Reason::AnswerError.into() })
    }

    fn refusal(&self, api: Api, route: &Route) -> Option<Refusal> {
        if self.has_lookup {
            return Some(Reason::ProviderTool.into());
        }
        // A hit on Responses repeats the ids of its tool calls, and an app may skip a call whose id it has seen. So
        // such a reply is stored only if the option `tools` lists every tool that it calls.
        let is_unlisted = |name: &&String| api == Api::Responses && !route.tools.iter().flatten().any(|it| it == *name);
        let name = shown(self.calls.iter().map(|call| &call.name).find(is_unlisted)?);
        let detail = Some(["the reply calls the tool \"", &name, "\", which the option tools does not list"].concat());
        Some(Refusal { reason: Reason::ToolCall, detail, name: Some(name) })
    }
}
