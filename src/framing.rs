//! How a body is divided into records.

use crate::json::Json;
use crate::reason::Reason;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Framing {
    /// Server-sent events.
    Events,
    /// One JSON value on each line.
    Lines,
    /// The chunks of a cached function, each as a line of JSON.
    Chunks,
    /// The data stream of AI SDK 4: on each line a code, a colon and a JSON value.
    Coded,
    Json,
    /// An image, a recording or a document, which has no records.
    File,
    /// A stream in a binary framing, such as Bedrock's or gRPC's. A failure inside it would go unseen.
    Binary,
    Other,
}

/// An event, a line, or all of a body that is no stream.
pub struct StreamRecord<'a> {
    /// An event's name, or a line's code with its colon.
    pub name: &'a str,
    pub data: &'a str,
}

impl Framing {
    pub fn of(media_type: &str) -> Self {
        let (kind, subtype) = media_type.split_once('/').unwrap_or_default();
        let starts = |starts: &[&str]| starts.iter().any(|start| subtype.starts_with(start));
        match subtype.strip_prefix("x-").unwrap_or(subtype) {
            "event-stream" => Self::Events,
            "ndjson" | "jsonl" | "jsonlines" | "stream+json" => Self::Lines,
            _ if starts(&["vnd.amazon.eventstream", "grpc", "connect+"]) => Self::Binary,
            _ if subtype == "json" || subtype.ends_with("+json") => Self::Json,
            _ if matches!(kind, "image" | "audio" | "video") => Self::File,
            _ if starts(&["pdf", "zip", "msword", "vnd.ms-", "vnd.openxml", "vnd.oasis"]) => Self::File,
            _ => Self::Other,
        }
    }

    /// Guesses the framing from the text, because a model's stream is often labelled as plain text or JSON, or not at
    /// all. If it were read as plain text, a failure or a missing end inside it would go unseen.
    pub fn or_sniffed(self, text: &str) -> Self {
        let start = text.trim_ascii_start();
        let (line, rest) = start.split_at(start.bytes().position(|byte| byte == b'\n').unwrap_or(start.len()));
        let is_json = |text| !Json::parse(text).root().is_absent();
        let starts_events = || ["data:", "event:", "id:", "retry:", ":"].iter().any(|it| start.starts_with(it));
        match (self, line.as_bytes()) {
            (Self::Json | Self::Other, [b'{', ..]) if !rest.trim_ascii().is_empty() && is_json(line) => Self::Lines,
            (Self::Json | Self::Other, _) if starts_events() => Self::Events,
            (Self::Other, [b'0'..=b'9' | b'a'..=b'k', b':', b'"' | b'[' | b'{', ..]) => Self::Coded,
            _ => self,
        }
    }

    pub fn is_stream(self) -> bool {
        matches!(self, Self::Events | Self::Lines | Self::Coded)
    }

    /// Gives each record to `take`. A stream that does not end between two records is unfinished.
    pub fn split<E: From<Reason>>(
        self,
        text: &str,
        take: &mut dyn FnMut(StreamRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.is_stream() {
            return take(StreamRecord { name: "", data: text });
        }
        let (mut rest, mut name, mut data) = (text, "", None::<String>);
        let mut in_event = false;
        while let Some(line) = next_line(&mut rest) {
            match self {
                Self::Events if line.is_empty() => {
                    // An event with a name and no data still counts, because a bare `event: error` reports a failure.
                    if data.is_some() || !name.is_empty() {
                        take(StreamRecord { name, data: data.take().unwrap_or_default().trim_ascii() })?;
                    }
                    (name, in_event) = ("", false);
                }
                Self::Events => {
                    in_event = true;
                    if let Some(value) = line.strip_prefix("event:") {
                        name = value.trim_ascii();
                    } else if let Some(value) = line.strip_prefix("data:") {
                        data.get_or_insert_default().extend([value, "\n"]);
                    }
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => {
                    let split = line.split_at_checked(if self == Self::Coded { 2 } else { 0 });
                    let (name, data) = split.ok_or(Reason::Unfinished)?;
                    take(StreamRecord { name, data })?;
                }
            }
        }
        // A last line with no line feed is whole if its JSON is.
        if self == Self::Lines && Json::parse(rest).root().is_object() {
            return take(StreamRecord { name: "", data: rest });
        }
        if in_event || !rest.is_empty() { Err(Reason::Unfinished.into()) } else { Ok(()) }
    }
}

/// Where each whole line in these bytes ends, or `by_event` each event. A CR at their very end may yet be followed by
/// its LF.
pub fn record_ends(bytes: &[u8], by_event: bool) -> Vec<usize> {
    let (mut ends, mut start) = (Vec::new(), 0);
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    while let Some((length, with_ending)) = bytes.get(start..).and_then(line_lengths) {
        start += with_ending;
        ends.extend((length == 0 || !by_event).then_some(start));
    }
    ends
}

/// The length of the first line, without and with its CRLF, LF or CR.
fn line_lengths(bytes: &[u8]) -> Option<(usize, usize)> {
    let length = bytes.iter().position(|byte| matches!(byte, b'\r' | b'\n'))?;
    Some((length, length + if bytes.get(length..)?.starts_with(b"\r\n") { 2 } else { 1 }))
}

fn next_line<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let (length, with_ending) = line_lengths(rest.as_bytes())?;
    let line = rest.get(..length)?;
    *rest = rest.get(with_ending..)?;
    Some(line)
}
