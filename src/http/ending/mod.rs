//! Whether an answer ended whole. A model's API reports most failures inside a 200.
//!
//! [`formats`] is the table of what each API's records mean. [`stop`] and [`failure`] hold for any
//! format. A [`Reading`] goes through the records once, and then gives the verdict.

mod failure;
mod formats;
mod kinds;
mod reading;
mod stop;
mod text;
mod tools;

use super::Refusal;
use super::framing::Framing;
use super::request::Route;
use crate::gate::receipt::Terms;
use crate::json::{Json, Node};
use crate::reason::Reason;
use reading::Reading;

/// For a whole answer, what it adds to its receipt. `declared` is the framing of its media type.
pub fn judge_body(declared: Framing, body: &[u8], route: &Route) -> Result<Terms, Refusal> {
    let text = match (declared, std::str::from_utf8(body)) {
        _ if body.is_empty() => return Err(Reason::EmptyAnswer.into()),
        (Framing::File, _) => return Ok(Terms::default()),
        (Framing::Binary, _) => return Err(Reason::Binary.into()),
        (_, Ok(text)) if !body.contains(&0) => text.strip_prefix('\u{feff}').unwrap_or(text),
        (Framing::Other, _) => return Err(Reason::Binary.into()),
        _ => return Err(Reason::Unfinished.into()),
    };
    let framing = declared.or_sniffed(text);
    let mut reading = Reading::new(framing, &route.tools);
    let search = route.search("the answer's field");
    let mut has_ignored_id = false;
    framing.split(text, &mut |record| {
        let json = Json::parse(record.data);
        // `ignore` says that such an id shapes no answer. It is still the asker's, and a replay would repeat it.
        has_ignored_id |= search.record(record.name, json.root())?.0;
        reading.record(&record, json.root()).map_err(Refusal::from)
    })?;
    Ok(Terms { private: reading.verdict()?.private || has_ignored_id, ..Terms::default() })
}

/// Anything but nothing, `false`, 0, and an empty text, array or object.
fn is_set(value: Node) -> bool {
    let is_empty =
        (value.is_array() && value.items().next().is_none()) || (value.is_object() && value.members().next().is_none());
    !(is_empty || matches!(value.raw(), "" | "null" | "false" | "0" | "\"\""))
}
