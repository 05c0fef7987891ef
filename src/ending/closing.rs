//! The usual ways in which a stream of an app's own format says that it is over.

use crate::json::Node;
use crate::json::spelling::{Names, names, words};

const MARKERS: [&str; 6] = ["[DONE]", "[END]", "[EOS]", "[COMPLETE]", "<|endoftext|>", "DONE"];
const ENDINGS: Names = names!(done end ended complete completed finish finished stop close closed final eos eof);
/// The words that may stand beside one of [`ENDINGS`], as in `stream_end` or `is_done`. `tool_end` and `search_done` do
/// not count, because they end one step and more may follow.
const WHOLES: Names = names!(is of stream message response answer chat run generation completion workflow);
const KINDS: Names = names!(type event event_type kind status state);
const STEPS: Names = names!(step stage phase node tool tool_name);

/// Such as `[DONE]`, bare or as a JSON string.
pub fn is_marker(data: &str) -> bool {
    MARKERS.contains(&data.trim_matches('"'))
}

/// Whether plain text ends in a marker such as `[DONE]`. A bare `DONE` does not count, as a sentence may end in it.
pub fn ends_in_marker(text: &str) -> bool {
    MARKERS.iter().any(|marker| *marker != "DONE" && text.trim_ascii_end().ends_with(marker))
}

/// Such as `done`, `stream_end` or `isFinal`.
pub fn is_ending(name: &str) -> bool {
    words(name).any(|word| ENDINGS.has(word)) && words(name).all(|word| ENDINGS.has(word) || WHOLES.has(word))
}

/// Such as `{"done": true}` or `{"type": "end"}`, unless it speaks of one step.
pub fn closes(record: Node) -> bool {
    let states_end = |(name, value): (std::borrow::Cow<str>, Node)| match value.boolean() {
        Some(flag) => flag && is_ending(&name),
        None => KINDS.has(&name) && is_ending(&value.word()),
    };
    record.members().any(states_end) && !record.members().any(|(name, _)| STEPS.has(&name))
}
