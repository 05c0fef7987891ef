//! The usual ways to state a failure. They count in a record and in its envelopes, and not in the
//! rest of it, where an answer lists its citations and data.

use super::is_set;
use crate::json::spelling::Names;
use crate::json::{Node, spelt_like};
use crate::reason::Reason;
use std::cell::LazyCell;

/// Objects that hold a reply, or its outcome.
pub const ENVELOPES: Names = Names::new("data result response payload body output delta message details outcome");
/// How deep envelopes and parts are followed.
pub const DEPTH: usize = 4;

const ERRORS: Names = Names::new("error errors err error_message error_msg error_text error_code is_error exception");
const SUCCESSES: Names = Names::new("success ok");
const STATES: Names = Names::new("status state type event event_type kind level");
const CODES: Names = Names::new("status status_code http_status code");

const FAILED: Names = Names::new("error errored failed failure fail exception");
const CUT: Names = Names::new("cancelled canceled aborted interrupted stopped timeout timed_out");
const PENDING: Names = Names::new("queued pending running processing in_progress");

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
        _ if FAILED.has(last) => Err(Reason::AnswerError),
        _ if CUT.has(word) => Err(Reason::Unfinished),
        _ if spelt_like(word, "incomplete") => Err(Reason::StoppedEarly),
        _ if spelt_like(word, "requires_action") => Err(Reason::ToolCall),
        _ => Ok(()),
    }
}

/// Refuses a record that states a failure, itself or in one of its envelopes.
pub fn judge_fields(record: Node, depth: usize) -> Result<(), Reason> {
    // Looked up once, as a record may repeat a name any number of times.
    let complains = LazyCell::new(|| has_complaint(record));
    for (name, value) in record.members() {
        let is = |names: Names| names.has(&name);
        let failed = (is(ERRORS) && is_set(value))
            || (is(SUCCESSES) && value.boolean() == Some(false))
            || (is(CODES) && is_failing_code(value, || name == "code" && *complains))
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
        if depth < DEPTH && value.is_object() && (is(ENVELOPES) || spelt_like(&name, "status")) {
            judge_fields(value, depth + 1)?;
        }
    }
    Ok(())
}

/// Whether a record says that its answer is still to come, which the last one must not.
pub fn is_pending(record: Node) -> bool {
    PENDING.has(&record.field("status").word())
}

/// An HTTP error, or a code of the service's own that is not 0 and comes with a message.
fn is_failing_code(value: Node, complains: impl Fn() -> bool) -> bool {
    match value.raw().trim_matches('"').parse::<i32>() {
        Ok(400..=599) => true,
        Ok(0 | 200..=299) | Err(_) => false,
        Ok(_) => complains(),
    }
}

fn has_complaint(record: Node) -> bool {
    let message = record.field("message").word();
    !(SUCCESSES.has(&message) || message.is_empty() && record.field("msg").word().is_empty())
}
