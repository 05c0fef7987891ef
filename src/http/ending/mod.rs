//! Whether an answer ended whole. A model's API reports most failures inside a 200.

mod ai_sdk;
mod anthropic;
mod openai_chat;
mod openai_responses;

use super::Refusal;
use super::framing::Framing;
use super::history::Lifted;
use super::request::Route;
use crate::gate::receipt::Terms;
use crate::input::text;
use crate::reason::Reason;
use crate::value::Value;

/// A body, as the harness split it.
pub struct Body<V> {
    pub framing: Framing,
    pub length: usize,
    /// Its last four bytes, or all of a shorter one.
    pub tail: Vec<u8>,
    /// An array of `{ event, data, json }`, one for each event or line, or one for the whole body.
    /// `json` is undefined where `data` is not JSON. No array if the body is not UTF-8.
    pub records: V,
}

/// For a whole answer, what it adds to its receipt.
pub fn judge_body<V: Value>(body: &Body<V>, route: &Route) -> Result<Terms, Refusal> {
    let mut private = false;
    for record in body.records.each() {
        // `ignore` says that such an id shapes no answer. It is still the asker's, and a replay would repeat it.
        let Lifted(has_id) = route.search("the answer's field").fields(&record.field("json"))?;
        private |= has_id;
    }
    let terms = judge_ending(body)?;
    Ok(Terms { private: terms.private || private, ..terms })
}

fn judge_ending<V: Value>(body: &Body<V>) -> Result<Terms, Reason> {
    if body.length == 0 {
        return Err(Reason::EmptyAnswer);
    }
    let events = body.framing == Framing::Events;
    let mut records = Vec::new();
    let mut done = false;
    for record in body.records.each() {
        let json = record.field("json");
        if record.field("event").is("error") || is_error(&json) {
            return Err(Reason::AnswerError);
        }
        if json.is_undefined() && matches!(body.framing, Framing::Json | Framing::Lines) {
            return Err(Reason::Unfinished);
        }
        if record.field("data").is("[DONE]") {
            done = true;
        } else {
            records.push(json);
        }
    }
    let on_boundary = match body.framing {
        Framing::Events => ends_with_blank_line(&body.tail),
        Framing::Lines => body.tail.ends_with(b"\n"),
        Framing::Json | Framing::Other => true,
    };
    if !on_boundary || (records.is_empty() && body.framing != Framing::Other) {
        return Err(Reason::Unfinished);
    }

    // `[DONE]` is an event, so another framing cannot be expected to have it.
    let closed = done || !events;
    records.iter().try_for_each(check_stated_reason)?;
    openai_chat::check(&records, closed)?;
    anthropic::check(&records)?;
    ai_sdk::check(&records, closed)?;
    openai_responses::check(&records)
}

/// Judges why a model stopped, in the words of any of the APIs. An unknown word is no proof of an end.
fn check_stop<V: Value>(reason: &V) -> Result<(), Reason> {
    stop_verdict(reason).unwrap_or(Err(Reason::Unfinished))
}

fn stop_verdict<V: Value>(reason: &V) -> Option<Result<(), Reason>> {
    Some(match word(reason).to_ascii_lowercase().replace('-', "_").as_str() {
        "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" => Ok(()),
        "length" | "max_tokens" | "model_context_window_exceeded" | "content_filter" | "refusal" => {
            Err(Reason::StoppedEarly)
        }
        "tool_calls" | "function_call" | "tool_use" => Err(Reason::ToolCall),
        "error" => Err(Reason::AnswerError),
        _ => return None,
    })
}

/// An origin with a format of its own often passes the model's reason on, at the top level.
fn check_stated_reason<V: Value>(json: &V) -> Result<(), Reason> {
    let names = ["finish_reason", "finishReason", "stop_reason", "done_reason"];
    names.iter().try_for_each(|name| stop_verdict(&json.field(name)).unwrap_or(Ok(())))
}

fn is_error<V: Value>(json: &V) -> bool {
    is_set(&json.field("error"))
        || is_set(&json.field("errors"))
        || json.field("type").is("error")
        || json.field("object").is("error")
}

/// Anything but nothing, `false`, `""` and `[]`.
fn is_set<V: Value>(value: &V) -> bool {
    !(value.is_nothing() || value.boolean() == Some(false) || value.units() == Some(0) || value.length() == Some(0))
}

/// A short string such as an event's type, or `""`.
fn word<V: Value>(value: &V) -> String {
    text(value, 128).unwrap_or_default()
}

/// A line of an event stream ends in CRLF, LF or CR.
fn ends_with_blank_line(tail: &[u8]) -> bool {
    let line_ends: [&[u8]; 3] = [b"\r\n", b"\n", b"\r"];
    let before = line_ends.iter().find_map(|end| tail.strip_suffix(*end));
    matches!(before, Some([.., b'\n' | b'\r']))
}
