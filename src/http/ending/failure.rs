//! The usual ways to state a failure. They count in a record and in its envelopes, and not in the
//! rest of it, where an answer lists its citations and data.

use super::{is_any, is_set};
use crate::json::Node;
use crate::reason::Reason;

/// Objects that hold a reply, or its outcome.
pub const ENVELOPES: &str = "data result response payload body output delta message details outcome";
/// How deep envelopes and parts are followed.
pub const DEPTH: usize = 4;

const ERRORS: &str = "error errors err error_message error_msg error_text error_code is_error exception";
const SUCCESSES: &str = "success ok";
const STATES: &str = "status state type event event_type kind level";
const CODES: &str = "status status_code http_status code";

const FAILED: &str = "error errored failed failure fail exception";
const CUT: &str = "cancelled canceled aborted interrupted stopped timeout timed_out";
const PENDING: &str = "queued pending running processing in_progress";

/// A word such as `error`, `RUN_ERROR`, `response.failed` or `ThrottlingException`.
pub fn judge_word(word: &str) -> Result<(), Reason> {
    let bytes = word.as_bytes();
    let begins_part = |pair: &[u8]| match pair {
        [before, own] => b"._-".contains(before) || (before.is_ascii_lowercase() && own.is_ascii_uppercase()),
        _ => false,
    };
    let last = bytes.windows(2).rposition(begins_part).and_then(|before| word.get(before + 1..)).unwrap_or(word);
    match () {
        // A sentence that ends in such a word is talk.
        _ if bytes.contains(&b' ') => Ok(()),
        _ if is_any(last, FAILED) => Err(Reason::AnswerError),
        _ if is_any(word, CUT) => Err(Reason::Unfinished),
        _ if is_any(word, "incomplete") => Err(Reason::StoppedEarly),
        _ if is_any(word, "requires_action") => Err(Reason::ToolCall),
        _ => Ok(()),
    }
}

pub fn judge_fields(record: Node, depth: usize) -> Result<(), Reason> {
    for (name, value) in record.members() {
        let is = |names| is_any(&name, names);
        let failed = (is(ERRORS) && is_set(value))
            || (is(SUCCESSES) && value.boolean() == Some(false))
            || (is(CODES) && is_failing_code(&name, value, record))
            // Bedrock's streams, and FastAPI's errors.
            || (name.ends_with("Exception") && value.is_object())
            || (name == "detail" && record.members().nth(1).is_none());
        if failed {
            return Err(Reason::AnswerError);
        }
        if is(STATES) {
            judge_word(&value.word())?;
        }
        if name.ends_with("guardrailAction") && value.word() == "INTERVENED" {
            return Err(Reason::StoppedEarly);
        }
        if depth < DEPTH && value.is_object() && (is(ENVELOPES) || is("status")) {
            judge_fields(value, depth + 1)?;
        }
    }
    Ok(())
}

/// Whether a record says that its answer is still to come, which the last one must not.
pub fn is_pending(record: Node) -> bool {
    is_any(&record.field("status").word(), PENDING)
}

/// An HTTP error, or a code of the service's own that is not 0 and comes with a message.
fn is_failing_code(name: &str, value: Node, record: Node) -> bool {
    let has_message = || name == "code" && ["message", "msg"].into_iter().any(|it| !record.field(it).word().is_empty());
    match value.raw().trim_matches('"').parse::<i32>() {
        Ok(400..=599) => true,
        Ok(0 | 200..=299) | Err(_) => false,
        Ok(_) => has_message() && !is_any(&record.field("message").word(), "success ok"),
    }
}
