//! Fields of a JSON request that the operator fixes, so that a client cannot switch a back end's source list off.

use crate::json::write::quote;
use crate::json::{Json, Node, spelt_like};
use serde::Serialize;
use tsify::Tsify;

/// A field's path, and the JSON of its value.
type Pin<'a> = (&'a str, &'a str);

/// What about a request keeps its fields from being pinned.
#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum PinRefusal {
    /// The URL's query names a pinned field, and some servers let the query override the body.
    QueryNamesPin,
    NoJsonObject,
}

/// `body` with each member of `pins` set, where a name with dots is a path.
///
/// All other values stay as they were written, so a long number loses no digit.
pub fn pin_fields(body: &[u8], query_names: &[String], pins: &str) -> Result<Vec<u8>, PinRefusal> {
    let body = Json::parse(std::str::from_utf8(body).unwrap_or_default().trim_start_matches('\u{feff}'));
    let pins = Json::parse(pins);
    let members: Vec<_> = pins.root().members().collect();
    let pins: Vec<_> = members.iter().map(|(path, value)| (path.as_ref(), value.raw())).collect();
    if pins.iter().any(|(path, _)| query_names.iter().any(|name| is_alike(first_step(name).0, first_step(path).0))) {
        return Err(PinRefusal::QueryNamesPin);
    }
    let mut pinned = Vec::new();
    body.root().is_object().then(|| write(&mut pinned, body.root(), &pins)).ok_or(PinRefusal::NoJsonObject)?;
    Ok(pinned)
}

/// Writes `object` with the pins set. The recursion is as deep as the operator's paths, whatever the body holds.
fn write(json: &mut Vec<u8>, object: Node, pins: &[Pin]) {
    let mut steps: Vec<&str> = Vec::new();
    for step in pins.iter().map(|(path, _)| first_step(path).0) {
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    let begin = |json: &mut Vec<u8>, name: &str| {
        if json.last() != Some(&b'{') {
            json.push(b',');
        }
        quote(json, name);
        json.push(b':');
    };
    json.push(b'{');
    for (name, value) in object.members().filter(|(name, _)| !steps.iter().any(|step| is_alike(name, step))) {
        begin(json, &name);
        json.extend(value.raw().as_bytes());
    }
    for step in steps {
        begin(json, step);
        let own = || pins.iter().map(|(path, value)| (first_step(path), *value)).filter(|((it, _), _)| *it == step);
        let deeper: Vec<_> = own().filter_map(|((_, rest), value)| Some((rest?, value))).collect();
        match own().find(|((_, rest), _)| rest.is_none()) {
            Some((_, value)) => json.extend(value.as_bytes()),
            None => write(json, object.field(&step.to_ascii_lowercase()), &deeper),
        }
    }
    json.push(b'}');
}

fn first_step(path: &str) -> (&str, Option<&str>) {
    path.split_once('.').map_or((path, None), |(step, rest)| (step, Some(rest)))
}

/// Servers take a name in several spellings: Go in any letter case, and many in both camel and snake case.
fn is_alike(name: &str, step: &str) -> bool {
    // Go's case folding also reads the long s (U+017F) as `s`, and the Kelvin sign (U+212A) as `k`.
    spelt_like(&name.replace('\u{17f}', "s").replace('\u{212a}', "k"), &step.to_ascii_lowercase())
}
