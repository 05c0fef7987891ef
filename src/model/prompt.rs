//! Whether a request to a model holds all that shapes its reply, and what of its body goes into the key.

use super::{Api, splice};
use crate::ids::Ids;
use crate::json::Node;
use crate::json::spelling::{Names, names, words};
use crate::reason::{Reason, Refusal};
use crate::text::shown;
use serde::{Deserialize, Serialize};

use tsify::Tsify;

/// A field with one of these words in its name has the provider look something up, or go on working after its reply.
const LOOKUPS: Names = names!(
    search web browse grounding retrieval knowledge source sources file files plugins connectors mcp agent skills background
);
/// The same, for the name of a model, such as `sonar` or `gpt-4o-search-preview`.
const SEARCHING_MODELS: Names = names!(search sonar online compound research);
/// These hold a tool's own data, in which a URL is text like any other.
const TOOL_DATA: Names = names!(input args arguments response annotations citations);
const MAX_DEPTH: usize = 12;

/// Where a turn has the id of a tool call. The provider made those up, so they count by their order alone.
const CALL_IDS: [&str; 7] = [
    "messages[].tool_calls[].id",
    "messages[].tool_call_id",
    "messages[].reasoning_details[].id",
    "messages[].content[].tool_use_id",
    "input[].call_id",
    "contents[].parts[].function_call.id",
    "contents[].parts[].function_response.id",
];

/// The error is why the call passes through.
pub fn judge(api: Api, body: Node) -> Result<(), Refusal> {
    let turns = api.turns(body);
    if turns.is_nothing() {
        return Err(Reason::OtherEndpoint.into());
    }
    let asks_provider = |(name, value): &(_, Node)| {
        let name: &std::borrow::Cow<str> = name;
        (value.is_set() || value.is_object()) && words(name).any(|word| LOOKUPS.has(word))
    };
    if let Some((name, _)) = body.members().find(asks_provider) {
        return Err(refusal(Reason::ProviderTool, &name, "has the provider do more than answer"));
    }
    // A fine-tuned model is `ft:BASE:` and then names that its owner chose.
    let model = body.field("model").word();
    if words(model.strip_prefix("ft:").and_then(|it| it.split(':').next()).unwrap_or(&model))
        .any(|word| SEARCHING_MODELS.has(word))
    {
        return Err(refusal(Reason::ProviderTool, "model", "names a model that searches by itself"));
    }
    if !["tools[]", "input[].tools[]"].into_iter().flat_map(|path| body.at(path)).all(|tool| is_the_apps(api, tool)) {
        return Err(refusal(Reason::ProviderTool, "tools", "has a tool of the provider's own"));
    }
    let stored = ["cached_content", "extra_body.google.cached_content", "prompt"]
        .into_iter()
        .find(|path| body.at(path).into_iter().any(|it| it.is_set()));
    let linked = stored.or_else(|| {
        [turns, body.field("system"), body.field("system_instruction")].into_iter().find_map(|it| link_in(it, 0))
    });
    linked.map_or(Ok(()), |name| {
        Err(refusal(Reason::LinkedContent, name, "points to content that is not in the request"))
    })
}

/// What a request asks of its reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Wanted {
    pub is_json: bool,
    /// Of Responses. llama.cpp calls a reply completed although it has run into this limit.
    pub max_output_tokens: Option<u32>,
}

/// What is read of a prompt that goes to the provider, whether or not its reply may be stored.
#[derive(Debug, Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct SentPrompt {
    pub wanted: Wanted,
    /// It names an item that the provider holds from before this answer. That item has sources which no receipt lists.
    pub has_earlier_item: bool,
}

/// `own_items` are the ids of the items in the replies that the same answer has had, as in a loop of tool calls.
pub fn read_sent(body: Node, own_items: &[String]) -> SentPrompt {
    let turns = ["input[]", "messages[]"].into_iter().flat_map(|path| body.at(path));
    let has_earlier_item = turns.filter_map(held_item).any(|id| !own_items.iter().any(|own| *own == id.word()));
    SentPrompt { wanted: wanted(body), has_earlier_item }
}

/// The id of a turn that is an id and no more, or that has one for its audio.
fn held_item(turn: Node) -> Option<Node> {
    let is_bare_id =
        |it: &Node| it.field("id").is_set() && it.members().all(|(name, it)| name == "id" || it.is_nothing());
    let is_held = |it: &Node| is_bare_id(it) || it.field("type").word() == "item_reference";
    [turn, turn.field("audio")].into_iter().find(is_held).map(|it| it.field("id"))
}

fn wanted(body: Node) -> Wanted {
    let paths = [
        "response_format.type",
        "text.format.type",
        "output_format.type",
        "output_config.format.type",
        "generation_config.response_mime_type",
    ];
    let is_json = paths.into_iter().flat_map(|path| body.at(path)).any(|kind| kind.word().contains("json"));
    Wanted { is_json, max_output_tokens: body.field("max_output_tokens").raw().parse().ok() }
}

/// The body with 0 for the id of its first tool call, 1 for the next, and so on. `None` if it has no such id.
pub fn with_calls_numbered(text: &str, body: Node) -> Option<Vec<u8>> {
    let is_call = |it: &Node| matches!(&*it.field("type").word(), "tool_use" | "function_call" | "custom_tool_call");
    let calls = [body.at("messages[].content[]"), body.at("input[]")].into_iter().flatten().filter(is_call);
    let ids = CALL_IDS.into_iter().flat_map(|path| body.at(path)).chain(calls.map(|call| call.field("id")));
    let edits: Vec<_> =
        ids.filter(|id| !(id.is_nothing() || id.is_object() || id.is_array())).map(Node::range).collect();
    if edits.is_empty() {
        return None;
    }
    let (mut numbered, mut numbers) = (Vec::with_capacity(text.len()), Ids::default());
    splice(&mut numbered, text, &edits, &mut |out, id| out.extend(numbers.add(id).to_string().bytes()));
    Some(numbered)
}

/// The app runs such a tool itself, and so runs it again after a hit.
fn is_the_apps(api: Api, tool: Node) -> bool {
    match api {
        Api::Gemini => tool.members().all(|(name, it)| names!(function_declarations).has(&name) || it.is_nothing()),
        _ => matches!(&*tool.field("type").word(), "" | "function" | "custom"),
    }
}

/// The kind of a link to a URL, or to a file or an item that the provider holds. What is there can change or go.
fn link_in(node: Node, depth: usize) -> Option<&'static str> {
    let is_held = depth == 1 && held_item(node).is_some();
    if depth > MAX_DEPTH || is_held || node.field("type").word() == "item_reference" {
        return Some("id");
    }
    let in_member = |(name, value): (std::borrow::Cow<str>, Node)| {
        let is_inline = || value.raw().starts_with("\"data:");
        match value.raw().starts_with('"') {
            true if names!(url uri).ends(&name) && !is_inline() => Some("url"),
            true if names!(file_data data).has(&name)
                && value.raw().get(..10).is_some_and(|start| start.contains(":/")) =>
            {
                Some("url")
            }
            true => names!(file_id).has(&name).then_some("file_id"),
            false if TOOL_DATA.has(&name) => None,
            false => link_in(value, depth + 1),
        }
    };
    node.members().find_map(in_member).or_else(|| node.items().find_map(|item| link_in(item, depth + 1)))
}

fn refusal(reason: Reason, name: &str, problem: &str) -> Refusal {
    let name = shown(name);
    Refusal { reason, detail: Some(["the field \"", &name, "\" ", problem].concat()), name: Some(name) }
}
