//! Conversations that the server holds. Their earlier turns add sources that no receipt lists, and
//! an answer that hands one out would let its next reader continue another's.

use super::{Refusal, end_of, shown, text_of};
use crate::gate::receipt::Terms;
use crate::json::{Json, Node};
use crate::reason::Reason;

/// A name that ends in one of these and then in one of [`IDS`] is the id of history.
const KINDS: [&str; 11] = [
    "conversation",
    "convo",
    "conv",
    "session",
    "sess",
    "thread",
    "chat",
    "interaction",
    "previousresponse",
    "prevresponse",
    "lastevent",
];
const IDS: [&str; 5] = ["id", "uid", "uuid", "guid", "identifier"];

/// A search for history in one place of a request or an answer.
pub struct Search<'a> {
    /// How a decision calls what is found there, such as `the header`.
    pub place: &'static str,
    /// Names and dotted paths, in lower case. A path covers all that lies under it.
    pub ignore: &'a [String],
}

/// What a search came across that `ignore` lifts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lifted(pub bool);

impl Search<'_> {
    /// Searches one name, such as a header's.
    pub fn name(&self, name: &str) -> Result<Lifted, Refusal> {
        if is_history_id(name) { self.refuse(name) } else { Ok(Lifted(false)) }
    }

    /// Searches a record of an answer, which may also hand out an id under its event's name or its `type`.
    pub fn record(&self, event: &str, json: Node) -> Result<Lifted, Refusal> {
        Ok(Lifted(self.name(event)?.0 | self.name(&json.field("type").word())?.0 | self.fields(json)?.0))
    }

    /// Searches the fields of an object at any depth, but not inside arrays: what those hold is the
    /// client's own history, or citations. A path counts as a name, so `thread.id` is found too.
    pub fn fields(&self, json: Node) -> Result<Lifted, Refusal> {
        let mut lifted = Lifted::default();
        let mut path = String::new();
        // No recursion, as the depth is the client's choice.
        let mut open = vec![(json.members(), 0)];
        while let Some((members, path_length)) = open.last_mut() {
            let Some((name, value)) = members.next() else {
                open.pop();
                continue;
            };
            path.truncate(*path_length);
            path.push_str(&name);
            // OpenAI's `conversation` is an id, or an object with one. As an array it is the turns themselves.
            let is_conversation = name.eq_ignore_ascii_case("conversation") && !value.is_array();
            if !value.is_nothing() && (is_conversation || is_history_id(&path)) {
                lifted = self.refuse(&path)?;
            }
            if value.is_object() {
                path.push('.');
                open.push((value.members(), path.len()));
            }
        }
        Ok(lifted)
    }

    /// The AI SDK's way to keep a chat on the server: its `id` and the newest message, without the `messages` so far.
    pub fn chat(&self, json: Node) -> Result<(), Refusal> {
        let has = |name| !json.field(name).is_nothing();
        if has("id") && !has("messages") && ["message", "message_id", "trigger"].into_iter().any(has) {
            self.refuse("id")?;
        }
        Ok(())
    }

    fn refuse(&self, path: &str) -> Result<Lifted, Refusal> {
        let covers = |ignored: &String| match path.as_bytes().split_at_checked(ignored.len()) {
            Some((start, [] | [b'.', ..])) => start.eq_ignore_ascii_case(ignored.as_bytes()),
            _ => false,
        };
        if self.ignore.iter().any(covers) {
            return Ok(Lifted(true));
        }
        let detail = [self.place, " \"", &shown(path), "\" names history that the server holds"].concat();
        Err(Refusal { reason: Reason::ServerHistory, detail: Some(detail) })
    }
}

/// A wrapped function has no `ignore`, so a value that hands out an id is stored, for its asker alone.
pub fn judge_value(json: &[u8]) -> Terms {
    let text = text_of(json);
    let private = Search { place: "", ignore: &[] }.fields(Json::parse(&text).root()).is_err();
    Terms { private, ..Terms::default() }
}

/// In any letter case, and with anything or nothing between the words.
fn is_history_id(name: &str) -> bool {
    // Most names end in no letter that an id ends in.
    if name.bytes().next_back().is_none_or(|last| last.is_ascii_alphabetic() && !matches!(last | 32, b'd' | b'r')) {
        return false;
    }
    let letters = || {
        let kept = end_of(name).bytes().rev().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
        kept.map(|byte| byte.to_ascii_lowercase())
    };
    let ends_in = |kind: &str, id: &str| {
        let mut letters = letters();
        id.bytes().rev().chain(kind.bytes().rev()).all(|letter| letters.next() == Some(letter))
    };
    IDS.iter().any(|id| ends_in("", id) && KINDS.iter().any(|kind| ends_in(kind, id)))
}
