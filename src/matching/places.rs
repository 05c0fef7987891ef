//! The known places of a person's text, and of the random ids in a chat.

use super::paths::Paths;
use crate::json::Node;

/// What a value is to a request.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Top,
    /// Gemini takes a turn with no role for the user's.
    Turns {
        role_optional: bool,
    },
    Turn {
        is_user: bool,
    },
    Contents {
        is_user: bool,
    },
    ContentItem {
        is_text: bool,
        is_call: bool,
    },
    Text,
    /// In a chat, this does not shape the answer. The chat's own `id` may.
    MessageId,
    /// Earlier turns that are kept apart from the question.
    History,
    /// The AI SDK's metadata on a content item: the object for all providers, and then the object for one provider.
    Providers,
    Provider,
    /// The calls of tools in an earlier turn, and one of them.
    Calls,
    Call,
    /// The id that pairs a tool call with its result, or that a provider gave an item. Such ids are random, so the key
    /// has their order of first appearance in place of their values.
    CallId,
    Other,
}

impl Place {
    pub fn member(self, name: &str, value: Node) -> Self {
        match (self, name) {
            (Self::Top, "messages" | "input" | "contents") if value.is_array() => {
                Self::Turns { role_optional: name == "contents" }
            }
            (Self::Top, "history" | "chat_history" | "chatHistory") => Self::History,
            (Self::Top, _) if is_text_name(name) => Self::Text,
            (Self::Top, "messageId") | (Self::Turn { .. }, "id") => Self::MessageId,
            (Self::Turn { .. }, "tool_calls") => Self::Calls,
            (Self::Call, "id") | (Self::Turn { .. }, "tool_call_id" | "call_id") => Self::CallId,
            (Self::ContentItem { .. }, "toolCallId" | "tool_use_id")
            | (Self::ContentItem { is_call: true, .. }, "id") => Self::CallId,
            (Self::ContentItem { .. }, "functionCall" | "functionResponse") => Self::Call,
            (Self::ContentItem { .. }, _) if name.ends_with("Metadata") || name == "providerOptions" => Self::Providers,
            (Self::Providers, _) => Self::Provider,
            (Self::Provider, "itemId") => Self::CallId,
            // `trigger` stays out of the key, so that "regenerate" replaces the answer that "submit" got.
            (Self::Top, "trigger") if is_trigger(value) => Self::MessageId,
            (Self::Turn { is_user }, "content" | "parts") if value.is_array() => Self::Contents { is_user },
            (Self::Turn { is_user: true }, "content") | (Self::ContentItem { is_text: true, .. }, "text") => Self::Text,
            _ => Self::Other,
        }
    }

    pub fn item(self, value: Node) -> Self {
        let is =
            |name, words: &[&str], optional| member(value, name).map_or(optional, |it| words.contains(&&*it.word()));
        match self {
            Self::Turns { role_optional } => Self::Turn { is_user: is("role", &["user", "human"], role_optional) },
            Self::Contents { is_user } => Self::ContentItem {
                is_text: is_user && is("type", &["text", "input_text"], true),
                is_call: is("type", &["tool_use", "tool_call"], false),
            },
            Self::History => Self::Turn { is_user: false },
            Self::Calls => Self::Call,
            _ => Self::Other,
        }
    }
}

/// The last text that a person typed, of those that `ignore` leaves in the key.
pub fn last_text<'a>(node: Node<'a>, place: Place, paths: &Paths) -> Option<Node<'a>> {
    match place {
        _ if paths.is_ignored() => None,
        Place::Text => node.raw().starts_with('"').then_some(node),
        Place::Other | Place::MessageId | Place::CallId => None,
        _ => {
            let members =
                node.members().filter_map(|(name, it)| last_text(it, place.member(&name, it), &paths.member(&name)));
            members
                .chain(node.items().enumerate().filter_map(|(at, it)| last_text(it, place.item(it), &paths.item(at))))
                .last()
        }
    }
}

/// At the top of a body, or in a query or a form.
pub fn is_text_name(name: &str) -> bool {
    ["question", "query", "q", "prompt", "message", "input"].contains(&name)
}

/// Whether a body is a chat of the AI SDK, whose message ids are random. In any other body an `id` may be that of a
/// document, and must stay in the key.
pub fn is_chat(body: Node) -> bool {
    let has_trigger = member(body, "trigger").is_some_and(is_trigger);
    let is_message =
        |turn| member(turn, "parts").is_some_and(Node::is_array) && (has_trigger || member(turn, "id").is_some());
    member(body, "messages").is_some_and(|turns| turns.items().next().is_some() && turns.items().all(is_message))
}

fn is_trigger(value: Node) -> bool {
    let word = value.word();
    word.starts_with("submit-") || word.starts_with("regenerate-")
}

/// By its exact name, as a server would not take `Role` for `role`.
fn member<'a>(object: Node<'a>, name: &str) -> Option<Node<'a>> {
    object.members().find(|(own, _)| own == name).map(|(_, value)| value)
}
