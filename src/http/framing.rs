//! How a body is divided into records.

use crate::value::Value;

/// The default limit on an answer.
const SNIFFED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    Events,
    Lines,
    Json,
    Other,
}

impl Framing {
    pub fn of(media_type: &str) -> Self {
        match media_type.split_once('/') {
            Some(("text", "event-stream")) => Self::Events,
            Some((_, "x-ndjson" | "ndjson" | "jsonl" | "x-jsonl" | "jsonlines" | "x-jsonlines")) => Self::Lines,
            Some((_, subtype)) if subtype == "json" || subtype.ends_with("+json") => Self::Json,
            _ => Self::Other,
        }
    }

    /// A model's stream is often sent with no type, or as plain text. Taken for text, it would pass
    /// for whole whatever it held.
    pub fn or_sniffed<V: Value>(self, body: &V) -> Self {
        if self != Self::Other {
            return self;
        }
        let start = body.bytes(0..body.byte_length().unwrap_or_default().min(SNIFFED_BYTES)).unwrap_or_default();
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start).trim_ascii_start();
        let mut lines = start.split(|byte| *byte == b'\n');
        match (lines.next().unwrap_or_default().trim_ascii(), lines.next()) {
            ([b'{', .., b'}'], Some(_)) => Self::Lines,
            _ if ["data:", "event:", "id:", "retry:", ":"].iter().any(|it| start.starts_with(it.as_bytes())) => {
                Self::Events
            }
            _ => Self::Other,
        }
    }
}
