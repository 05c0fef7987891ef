//! What a URL's path shows: a conversation that the server holds, and the route that the request is for.

use crate::json::spelling::{Names, names, words};
use crate::url::decoded;

/// A collection of these holds conversations, so even a request to the collection itself makes or lists one.
const COLLECTIONS: Names = names!(conversations convos threads sessions chats dialogs dialogues discussions);
/// What follows one of these is an id, unless it is one of [`OPERATIONS`].
const PARENTS: Names = names!(conversation convo thread session chat dialog interactions checkpoints);
const OPERATIONS: Names = names!(
    completions completion stream streaming sse sync ask query question answer send message messages invoke generate
    search rag docs documents knowledge assistant agent api json text stateless
);
/// The most of a path that a decision or a piece of advice shows.
const MAX_SEGMENTS: usize = 12;

/// Whether a path such as `/conversations/42/messages` names history. `/v1/chat/completions` does not.
pub fn names_history(path: &str) -> bool {
    let segments = segments(path);
    let holds_turns = |three: &[String]| matches!(three, [parent, id, last] if last == "messages" && (parent == "agents" || has_digit(id)));
    segments.iter().any(|segment| ends_in(segment, &COLLECTIONS))
        || segments.windows(2).any(|pair| matches!(pair, [parent, id] if is_conversation(parent, id)))
        || segments.windows(3).any(holds_turns)
}

/// The path with `*` for each segment that may be an id or a question, so that advice holds no value.
pub fn pattern(path: &str) -> String {
    let (mut pattern, mut parent) = (String::new(), String::new());
    for segment in segments(path).into_iter().take(MAX_SEGMENTS) {
        let is_name =
            segment.len() <= 32 && segment.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.:".contains(&it));
        // As in `/users/ann`.
        let is_member = parent.ends_with('s') && !is_operation(&segment);
        let is_value = !is_name || has_digit(&segment) || is_member || is_conversation(&parent, &segment);
        pattern.extend(["/", if is_value { "*" } else { &segment }]);
        parent = segment;
    }
    if pattern.is_empty() { "/".into() } else { pattern }
}

fn segments(path: &str) -> Vec<String> {
    String::from_utf8_lossy(&decoded(path)).split('/').filter(|it| !it.is_empty()).map(String::from).collect()
}

fn is_conversation(parent: &str, segment: &str) -> bool {
    ends_in(parent, &COLLECTIONS) || (ends_in(parent, &PARENTS) && !is_operation(segment))
}

fn is_operation(segment: &str) -> bool {
    words(segment).all(|word| OPERATIONS.has(word) || is_version(word))
}

fn ends_in(segment: &str, names: &Names) -> bool {
    words(segment).last().is_some_and(|word| names.has(word))
}

fn has_digit(segment: &str) -> bool {
    segment.bytes().any(|byte| byte.is_ascii_digit()) && !is_version(segment)
}

/// Such as `v1` or `v1beta`.
fn is_version(segment: &str) -> bool {
    matches!(segment.as_bytes(), [b'v', b'0'..=b'9', rest @ ..] if matches!(rest, b"" | b"alpha" | b"beta" | b"beta1"))
}
