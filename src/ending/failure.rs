//! The usual ways to state a failure, such as `{"error": …}` or `{"data": {"status": "failed"}}`. They count at the top
//! of a record and inside its [`ENVELOPES`]. Elsewhere, an `error` may just be data that the answer cites.

use crate::json::spelling::{Names, names};
use crate::json::{Node, spelt_like};
use crate::reason::Reason;
use std::cell::LazyCell;

/// Objects that hold a reply, or its outcome.
pub const ENVELOPES: Names = names!(
    data result response payload body output delta message details outcome task status_update interaction
);
/// How deep envelopes and nested records are followed.
pub const DEPTH: usize = 4;

const ERRORS: Names = names!(error errors err error_message error_msg error_text error_code is_error exception);
const SUCCESSES: Names = names!(success ok);
const STATES: Names = names!(status state type event event_type result_type kind level);
const CODES: Names = names!(status status_code http_status code);

const FAILED: Names = names!(error errored failed failure fail exception);
const CUT: Names = names!(cancelled canceled aborted interrupted stopped rejected timeout timed_out);
const EARLY: Names = names!(incomplete budget_exceeded requires_continuation tripwire);
/// A run waits for a person or for the client. A word counts if it ends in one of these, like `workflow_paused`.
const PAUSED: Names = names!(
    requires_action requires_approval input_required auth_required suspended paused interrupt tool_call_approval
);
/// Fields that show that a run is paused, whenever they are set.
const PAUSES: Names = names!(interrupts suspend_payload input_requests);
const PENDING: Names = names!(
    queued pending running processing in_progress working submitted task_state_working task_state_submitted
);

/// A word such as `error`, `RUN_ERROR`, `response.failed` or `ThrottlingException`.
pub fn judge_word(word: &str) -> Result<(), Reason> {
    let bytes = word.as_bytes();
    let begins_part = |pair: &[u8]| match pair {
        [before, own] => b"._-".contains(before) || (before.is_ascii_lowercase() && own.is_ascii_uppercase()),
        _ => false,
    };
    let last = bytes.windows(2).rposition(begins_part).and_then(|before| word.get(before + 1..)).unwrap_or(word);
    match () {
        // A value with a space in it is prose and not a status, even if its last word is "error".
        _ if bytes.contains(&b' ') => Ok(()),
        _ if FAILED.has(last) => Err(Reason::AnswerError),
        _ if CUT.has(["TASK_STATE_", "workflow"].iter().find_map(|start| word.strip_prefix(start)).unwrap_or(word)) => {
            Err(Reason::Unfinished)
        }
        _ if EARLY.has(word) => Err(Reason::StoppedEarly),
        _ if PAUSED.ends(word) => Err(Reason::ToolCall),
        _ => Ok(()),
    }
}

/// Refuses a record that states a failure, itself or in one of its envelopes.
pub fn judge_fields(record: Node, depth: usize) -> Result<(), Reason> {
    // Looked up once, as a record may repeat a name any number of times.
    let complains = LazyCell::new(|| has_complaint(record));
    for (name, value) in record.members() {
        let is = |names: Names| names.has(&name);
        let failed = (is(ERRORS) && value.is_set())
            || (is(SUCCESSES) && value.boolean() == Some(false))
            || (is(CODES) && is_failing_code(value, || name == "code" && *complains))
            // Bedrock's streams, and FastAPI's errors.
            || (name.ends_with("Exception") && value.is_object())
            || (name == "detail" && record.members().nth(1).is_none());
        if failed {
            return Err(Reason::AnswerError);
        }
        if is(PAUSES) && value.is_set() {
            return Err(Reason::ToolCall);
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
pub fn is_pending(record: Node, depth: usize) -> bool {
    let status = record.field("status");
    let inside =
        || ["result", "task", "status_update"].into_iter().map(|name| record.field(name)).filter(|it| it.is_object());
    PENDING.has(&status.word())
        || PENDING.has(&status.field("state").word())
        || (depth < DEPTH && inside().any(|it| is_pending(it, depth + 1)))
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

/// Whether the data of an event that is no JSON reports a failure.
pub fn is_plain_failure(data: &str) -> bool {
    let name =
        data.trim_start_matches(['{', ' ']).strip_prefix(['"', '\'']).and_then(|it| it.split(['"', '\'']).next());
    // Text such as `{"error": "a "b""}` or Python's `{'error': 'x'}` is not valid JSON, but still reports a failure.
    (data.starts_with('{') && name.is_some_and(|name| ERRORS.has(name)))
        || ["[ERROR]", "Error:", "ERROR:"].iter().any(|start| data.starts_with(start))
}
