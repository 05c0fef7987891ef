//! The rules of `modelFetch`: which calls to a model are cached, and what a hit changes of the stored reply.
//!
//! [`prompt`] judges a request and gives what counts of its body. [`reply`] judges what came back, and writes it as it
//! is stored. [`renew`] gives each hit ids of its own. All else is as for an answer.

pub mod prompt;
pub mod renew;
pub mod reply;

use crate::json::Node;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The endpoints whose replies the gate can judge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
    Gemini,
}

impl Api {
    pub fn of(path: &str) -> Option<Self> {
        let ends = [
            ("/chat/completions", Self::Chat),
            ("/responses", Self::Responses),
            ("/v1/messages", Self::Messages),
            (":generateContent", Self::Gemini),
            (":streamGenerateContent", Self::Gemini),
        ];
        ends.into_iter().find(|(end, _)| path.trim_end_matches('/').ends_with(end)).map(|(_, api)| api)
    }

    /// Where a request has its messages.
    pub fn turns(self, body: Node) -> Node {
        body.field(match self {
            Self::Chat | Self::Messages => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        })
    }
}

/// Adds `text` to `out`, with what `write` adds in place of each of these ranges.
fn splice<'a>(out: &mut Vec<u8>, text: &'a str, ranges: &[Range<usize>], write: &mut dyn FnMut(&mut Vec<u8>, &'a str)) {
    // A heap sorts with a fraction of the code that `sort` has.
    let sorted = ranges.iter().map(|range| (range.start, range.end)).collect::<BinaryHeap<_>>().into_sorted_vec();
    let mut from = 0;
    for (start, end) in sorted {
        out.extend(text.get(from..start).unwrap_or_default().as_bytes());
        write(out, text.get(start..end).unwrap_or_default());
        from = end;
    }
    out.extend(text.get(from..).unwrap_or_default().as_bytes());
}
