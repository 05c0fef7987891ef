//! OpenAI Responses: the `response` object is `completed`, and a stream ends with that object.

use super::{is_error, word};
use crate::gate::receipt::Terms;
use crate::reason::Reason;
use crate::value::Value;

/// Output that asks nothing of the client. Any other type, known or new, is taken for a tool call.
const FINAL_OUTPUT: [&str; 8] = [
    "message",
    "reasoning",
    "file_search_call",
    "web_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_call",
    "mcp_list_tools",
];

/// A response's id resumes its conversation, so the answer is kept for the asker.
pub fn check<V: Value>(records: &[V]) -> Result<Terms, Reason> {
    let mut completed = None;
    for record in records {
        let event = word(&record.field("type"));
        if record.field("object").is("response") {
            check_response(record)?;
            completed = Some(true);
        } else if let Some(event) = event.strip_prefix("response.") {
            match event {
                "completed" => check_response(&record.field("response"))?,
                "incomplete" => return Err(Reason::StoppedEarly),
                "failed" => return Err(Reason::AnswerError),
                "output_item.added" => check_output(&record.field("item"))?,
                _ => {}
            }
            completed = Some(event == "completed");
        }
    }
    match completed {
        Some(false) => Err(Reason::Unfinished),
        _ => Ok(Terms { private: completed.is_some(), ..Terms::default() }),
    }
}

fn check_response<V: Value>(response: &V) -> Result<(), Reason> {
    if is_error(response) {
        return Err(Reason::AnswerError);
    }
    match word(&response.field("status")).as_str() {
        "completed" => response.field("output").each().try_for_each(|item| check_output(&item)),
        "incomplete" => Err(Reason::StoppedEarly),
        "failed" => Err(Reason::AnswerError),
        _ => Err(Reason::Unfinished),
    }
}

fn check_output<V: Value>(item: &V) -> Result<(), Reason> {
    if !FINAL_OUTPUT.iter().any(|kind| item.field("type").is(kind)) {
        return Err(Reason::ToolCall);
    }
    if item.field("content").each().any(|content| content.field("type").is("refusal")) {
        return Err(Reason::StoppedEarly);
    }
    Ok(())
}
