//! Whether an answer says anything.

use super::failure::{DEPTH, ENVELOPES};
use crate::json::spelling::{Names, names};
use crate::json::{Node, spelt_like};
use crate::text::is_blank;

/// Where a format of an app's own has its text.
const NAMES: Names = names!(
    answer text content response token delta output result completion generation generated_text output_text reply
);
const LISTS: Names = names!(generations results outputs);
const BOOKKEEPING: Names = names!(
    type event event_type id message_id model status usage done finish_reason stop_reason
);
/// Fields that a stream sends before its text, and that do not count as an answer. Outside a stream they do count,
/// because a search's result may have nothing else.
const AHEAD: Names = names!(sources references citations progress);

#[derive(Default)]
pub struct Text {
    /// What the table of formats has found.
    pub listed: String,
    pub has_media: bool,
    /// The table lists all the text of this format.
    pub is_known: bool,
    /// The answer has a place for text.
    pub is_needed: bool,
    /// What stands under the usual names.
    pub unlisted: String,
    /// How many fields have had more than bookkeeping.
    pub substance: usize,
}

impl Text {
    /// Reads a record of any format.
    pub fn find(&mut self, record: Node, in_stream: bool, depth: usize) {
        if !record.is_object() {
            self.substance += usize::from(!record.is_text() && !matches!(record.raw(), "null" | "[]"));
            return self.unlisted.push_str(&record.word());
        }
        for (name, value) in record.members() {
            let is = |names: Names| names.has(&name);
            self.substance += usize::from(!(is(BOOKKEEPING) || (in_stream && is(AHEAD)) || value.is_nothing()));
            if depth < DEPTH && value.is_object() && is(ENVELOPES) && value.members().any(|(it, _)| NAMES.has(&it)) {
                self.find(value, in_stream, depth + 1);
            } else if depth < DEPTH && value.is_array() && is(LISTS) {
                value.items().for_each(|item| self.find(item, in_stream, DEPTH));
            } else if is(NAMES) {
                self.is_needed |= value.is_text() || value.is_nothing();
                self.unlisted.push_str(&value.word());
                // An answer may be data, such as rows or a number. A list under `content` is not data: it has content
                // items, which the table of formats reads.
                let is_parts = name == "content" && value.is_array();
                self.is_needed |= is_parts && !value.is_set();
                // An SDK's result has the raw HTTP `response` beside its `text`. That response is not part of the
                // answer.
                let is_carrier = name == "response" && record.field("text").is_text();
                self.has_media |= !self.is_known && !is_parts && !is_carrier && !value.is_text() && is_data(value);
            } else if spelt_like(&name, "message") {
                self.unlisted.push_str(&value.word());
            }
        }
    }

    pub fn length(&self) -> usize {
        self.listed.len() + self.unlisted.len()
    }

    /// Grows with each record that adds to the answer. Where no text has a usual name, any field may be the text.
    pub fn progress(&self) -> usize {
        match self.length() {
            0 => self.substance,
            length => length,
        }
    }

    pub fn is_blank(&self) -> bool {
        let needs_no_text = !self.is_needed && self.substance > 0;
        let has_unlisted = !self.is_known && (needs_no_text || says_something(&self.unlisted));
        !(self.has_media || says_something(&self.listed) || has_unlisted)
    }
}

fn is_data(value: Node) -> bool {
    value.is_set() || matches!(value.raw(), "0" | "false")
}

/// Local servers pass a model's reasoning on between `<think>` and `</think>`.
fn says_something(text: &str) -> bool {
    let mut rest = text.trim_start();
    while let Some(thought) = rest.strip_prefix("<think>") {
        let end = thought.as_bytes().windows(8).position(|it| it == b"</think>");
        rest = end.and_then(|end| thought.get(end + 8..)).unwrap_or_default().trim_start();
    }
    !is_blank(rest)
}
