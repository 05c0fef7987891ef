//! The Vercel AI SDK's UI message stream: a `finish` chunk, then `[DONE]`.

use super::{check_stop, word};
use crate::reason::Reason;
use crate::value::Value;

/// Chunk types that an application's own stream is unlikely to use, unlike `start` and `finish`.
const MARKS: [&str; 9] = [
    "abort",
    "start-step",
    "text-start",
    "text-delta",
    "reasoning-start",
    "source-url",
    "source-document",
    "tool-input-start",
    "tool-input-available",
];

pub fn check<V: Value>(records: &[V], closed: bool) -> Result<(), Reason> {
    if !records.iter().any(|chunk| MARKS.iter().any(|mark| chunk.field("type").is(mark))) {
        return Ok(());
    }
    let mut finished = false;
    // A tool that the server ran has its output in the stream. Any other is a request to the client.
    let mut unanswered: Vec<V> = Vec::new();
    for chunk in records {
        let call = || chunk.field("toolCallId");
        match word(&chunk.field("type")).as_str() {
            "finish" => {
                let reason = chunk.field("finishReason");
                if !reason.is_nothing() {
                    check_stop(&reason)?;
                }
                finished = true;
            }
            "abort" => return Err(Reason::Unfinished),
            "tool-input-error" | "tool-output-error" => return Err(Reason::AnswerError),
            "tool-input-start" | "tool-input-available" | "tool-approval-request" => unanswered.push(call()),
            "tool-output-available" => unanswered.retain(|id| !id.same(&call())),
            _ => {}
        }
    }
    if !unanswered.is_empty() {
        return Err(Reason::ToolCall);
    }
    (finished && closed).then_some(()).ok_or(Reason::Unfinished)
}
