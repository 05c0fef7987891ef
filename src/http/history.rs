//! Conversations that the server holds. Their earlier turns add sources that no receipt lists, and
//! an answer that hands one out would let its next reader continue another's.

use super::Refusal;
use crate::reason::Reason;
use crate::value::Value;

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
/// The end of a name that is read, and the most of it that a decision shows.
const NAME_BYTES: usize = 200;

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
    /// Searches an array of names.
    pub fn names<V: Value>(&self, names: &V) -> Result<(), Refusal> {
        let mut found = names.each().filter_map(|name| name.string()).filter(|name| is_history_id(name));
        found.try_for_each(|name| self.refuse(&name).map(|_| ()))
    }

    /// Searches the fields of an object at any depth, but not inside arrays: what those hold is the
    /// client's own history, or citations. A path counts as a name, so `thread.id` is found too.
    pub fn fields<V: Value>(&self, json: &V) -> Result<Lifted, Refusal> {
        let mut lifted = Lifted::default();
        let mut path = String::new();
        // No recursion, as the depth is the client's choice.
        let mut open = vec![Level::of(json, 0)];
        while let Some(level) = open.last_mut() {
            let Some((name, value)) = level.next() else {
                open.pop();
                continue;
            };
            path.truncate(level.path_length);
            path.push_str(&name);
            // OpenAI's `conversation` is an id, or an object with one. As an array it is the turns themselves.
            let is_conversation = name.eq_ignore_ascii_case("conversation") && value.length().is_none();
            if !value.is_nothing() && (is_conversation || is_history_id(&path)) {
                lifted = self.refuse(&path)?;
            }
            if value.is_object() {
                path.push('.');
                open.push(Level::of(&value, path.len()));
            }
        }
        Ok(lifted)
    }

    /// The AI SDK's way to keep a chat on the server: its `id` and the newest message, without the `messages` so far.
    pub fn chat<V: Value>(&self, json: &V) -> Result<(), Refusal> {
        let has = |name| !json.field(name).is_nothing();
        if has("id") && !has("messages") && ["message", "messageId", "trigger"].into_iter().any(has) {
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
        // The name is the client's text, and goes to a log.
        let shown: String = end_of(path).chars().map(|c| if c.is_control() { '?' } else { c }).collect();
        let detail = [self.place, " \"", &shown, "\" names history that the server holds"].concat();
        Err(Refusal { reason: Reason::ServerHistory, detail: Some(detail) })
    }
}

/// In any letter case, and with anything or nothing between the words.
fn is_history_id(name: &str) -> bool {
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

fn end_of(name: &str) -> &str {
    (name.len().saturating_sub(NAME_BYTES)..).find_map(|start| name.get(start..)).unwrap_or_default()
}

/// An object whose fields are being gone through.
struct Level<V> {
    object: V,
    names: V,
    left: std::ops::Range<usize>,
    path_length: usize,
}

impl<V: Value> Level<V> {
    fn of(object: &V, path_length: usize) -> Self {
        let names = object.field_names();
        Self { object: object.clone(), left: 0..names.length().unwrap_or_default(), names, path_length }
    }

    fn next(&mut self) -> Option<(String, V)> {
        let name = self.names.item(self.left.next()?);
        Some((name.string().unwrap_or_else(|| "?".into()), self.object.member(&name)))
    }
}
