//! Receipts that come in a body: as lines that follow in a stream, or inside the records of a back end.

use crate::framing::Framing;
use crate::json::Json;
use crate::reason::{Reason, Refusal};
use crate::text::text_of;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

const COMMENT: &str = "mayread-receipt";
const MEMBER: &str = "mayread_receipt";

/// What the lines since the last blank one have been, in a stream whose receipt follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum EventSoFar {
    #[default]
    Empty,
    Receipts,
    /// The event is named as a receipt, which is malformed. Its `data:` lines are kept from the client too.
    MalformedReceipt,
    Content,
}

#[derive(Debug, Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ReadLine {
    pub event: EventSoFar,
    /// Whether the client gets it.
    pub is_content: bool,
    /// Its JSON, if it is a receipt, or else what is wrong with it if it was meant as one.
    pub receipt: Option<String>,
    pub malformed: Option<Refusal>,
}

/// Reads the next line of a body whose receipt follows.
pub fn read_line(framing: Framing, line: &[u8], event: EventSoFar) -> ReadLine {
    use EventSoFar::*;
    let is_events = framing == Framing::Events;
    if is_events && matches!(line, [b'\r' | b'\n', ..]) {
        // The blank line after a receipt that stood alone goes with it, so that the client sees no trace of one.
        return ReadLine { is_content: matches!(event, Empty | Content), ..ReadLine::default() };
    }
    let unless_in_content = |next| if event == Content { Content } else { next };
    match receipt_in_line(framing, line) {
        Ok(None) if is_events && event == MalformedReceipt => ReadLine { event, ..ReadLine::default() },
        Ok(None) => ReadLine { event: Content, is_content: true, ..ReadLine::default() },
        Ok(receipt) => ReadLine { event: unless_in_content(Receipts), receipt, ..ReadLine::default() },
        Err(it) => ReadLine { event: unless_in_content(MalformedReceipt), malformed: Some(it), ..ReadLine::default() },
    }
}

/// The JSON of the receipt that a line holds, or `None` for a line of content.
///
/// A line that is meant as a receipt is never content, however wrong it is, as it may name withheld documents.
fn receipt_in_line(framing: Framing, line: &[u8]) -> Result<Option<String>, Refusal> {
    let text = text_of(line);
    let trimmed = text.trim_start_matches('\u{feff}').trim_ascii();
    let (receipt, is_in_place) = match (in_comment(trimmed), in_member(trimmed)?) {
        (Some(receipt), _) => (receipt.into(), framing == Framing::Events && trimmed.starts_with(':')),
        (_, Some(receipt)) => (receipt, matches!(framing, Framing::Lines | Framing::Json)),
        _ if shows_receipt(trimmed) => (String::new(), false),
        _ => return Ok(None),
    };
    // A receipt counts only as an SSE comment or as a line of JSON. Anywhere else, the model could have written it.
    if !is_in_place {
        return Err(malformed("a receipt follows as a comment in text/event-stream, or as a line in NDJSON"));
    }
    std::str::from_utf8(line).map_err(|_| not_utf8())?;
    if Json::parse(&receipt).root().is_absent() {
        return Err(malformed("a receipt must be JSON on one line"));
    }
    check_names(&receipt).map(|()| Some(receipt))
}

/// `JSON.parse` keeps the last of two members with one name, and so would lose a list of sources.
pub fn check_names(json: &str) -> Result<(), Refusal> {
    match Json::parse(json).repeats_a_name() {
        true => Err(malformed("the JSON that a receipt is read from has one name twice in an object")),
        false => Ok(()),
    }
}

/// The JSON objects and arrays among the records in `bytes`, which are a whole body or whole records of a stream.
/// A number that JavaScript would round is given as a string, since it may be an id.
pub fn records(declared: Framing, bytes: &[u8]) -> Result<Vec<String>, Refusal> {
    let text = match (declared, std::str::from_utf8(bytes)) {
        (Framing::File | Framing::Binary, _) | (Framing::Other, Err(_)) => return Ok(Vec::new()),
        (_, text) => text.map_err(|_| not_utf8())?.trim_start_matches('\u{feff}'),
    };
    let framing = if declared.is_stream() { declared } else { declared.or_sniffed(text) };
    let mut records = Vec::new();
    // A client may read a last record that has no ending, so that one counts too.
    framing.split(&[text, "\n\n"].concat(), &mut |record| {
        let json = Json::parse(record.data);
        if json.root().is_object() || json.root().is_array() {
            check_names(record.data)?;
            records.push(json.with_long_numbers_quoted());
        } else if begins_as_json(record.data) {
            return Err(malformed("a record that a receipt is read from is not whole JSON"));
        }
        Ok(())
    })?;
    Ok(records)
}

fn in_comment(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix(':').unwrap_or(line).trim_ascii_start().split_at_checked(COMMENT.len())?;
    name.eq_ignore_ascii_case(COMMENT).then(|| rest.trim_start_matches([':', ' ', '\t']))
}

/// A receipt that a library has wrapped: in an event's `data:`, as an event's name, or inside another object.
fn shows_receipt(line: &str) -> bool {
    let is_named = |value: &str| in_comment(value).is_some() || value.trim_ascii().eq_ignore_ascii_case(MEMBER);
    // Find `mayread_receipt": {`. Inside a JSON string, where a model's text is, that quote would be escaped and so
    // does not match.
    let is_member = |(at, _): (usize, &str)| match line.as_bytes().split_at(at + MEMBER.len()).1.trim_ascii_start() {
        [b'"' | b'\'', rest @ ..] => {
            matches!(rest.trim_ascii_start(), [b':', rest @ ..] if rest.trim_ascii_start().starts_with(b"{"))
        }
        _ => false,
    };
    let in_data = |data: &str| in_comment(data.trim_ascii_start()).is_some_and(|rest| rest.starts_with('{'));
    line.match_indices(MEMBER).any(is_member)
        || line.strip_prefix("data:").is_some_and(in_data)
        || line.strip_prefix("event:").is_some_and(is_named)
}

fn in_member(line: &str) -> Result<Option<String>, Refusal> {
    let Some(inside) = line.strip_prefix(['{', '"']) else { return Ok(None) };
    let json = Json::parse(line);
    let receipt = json.root().field(MEMBER);
    // A line that broke off, that is one of several, or that Python's `str` made of a dict, still shows what it was
    // meant to be.
    let begins_as_receipt = inside.trim_start_matches([' ', '"', '\'']).starts_with(MEMBER) && json.root().is_absent();
    match (receipt.is_absent(), json.root().members().count()) {
        (true, _) if !begins_as_receipt => Ok(None),
        (false, 1) => Ok(Some(receipt.raw().into())),
        _ => Err(malformed("a line with mayread_receipt must be whole JSON, with no other member")),
    }
}

fn begins_as_json(text: &str) -> bool {
    let mut start = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!((start.next(), start.next()), (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')))
}

/// Bytes that are not UTF-8 are refused, because replacing them with U+FFFD could make two different ids equal.
fn not_utf8() -> Refusal {
    malformed("a receipt in a body must be UTF-8")
}

pub(super) fn malformed(detail: &str) -> Refusal {
    Refusal { reason: Reason::InvalidReceipt, detail: Some(detail.into()), name: None }
}
