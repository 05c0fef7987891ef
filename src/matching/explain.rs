//! What set a miss apart from a recent request. A request is remembered as its facets: one digest for each field of its
//! key. No value is kept.

use super::paths::HOST;
use super::{Content, MatchOptions, Writer};
use crate::encoding::{hex, sha256};
use crate::json::spelling::{Names, names};
use crate::text::shown;
use crate::url::without_origin;
use serde::Serialize;
use tsify::Tsify;

/// Past these limits, a field gets no name of its own, and counts as part of the field that contains it.
const MAX_NAMES: usize = 64;
const MAX_PATH_BYTES: usize = 100;
/// Fields that label one request, and say nothing of what it asks. Being new each time is no proof: `orderId` is too.
const LABELS: Names = names!(nonce idempotency_key cache_buster sent_at client_time client_timestamp);
/// These may also name a support case or a place in a video, so their value has to look like a machine's.
const MAYBE_LABELS: Names = names!(request_id req_id client_request_id trace_id span_id correlation_id timestamp ts);
/// Deeper in a body, a label stands in one of these. In a `filter`, the same name is a search term.
const LABEL_HOLDERS: Names = names!(meta metadata client telemetry tracing);
/// After the digest of a facet, this marks a label.
const LABEL: &str = "!";
/// A field that changes within this time is taken to be new on each request. A date, or a revision of the documents,
/// changes less often.
const SECONDS_APART_MS: f64 = 10_000.0;
/// Before a facet's name, this marks a difference that explains a miss only if nothing else differs.
const WEAK: char = '~';
/// Two requests with the same question are near each other, whatever else differs.
const QUESTION: &str = "question";

/// What is remembered of a miss.
#[derive(Serialize, Tsify)]
pub struct Profile {
    /// The same for two requests that are worth comparing: those with the same question, or with none in a known place.
    pub topic: String,
    /// Each a digest, a space and a name.
    pub facets: Vec<String>,
}

/// What set a miss apart from the nearest recent request of its tenant.
#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct NearMiss {
    /// The names of the fields, and never a value.
    pub differs: Vec<String>,
    /// The nearest request was seconds ago, and no recent request had this one's value in any of the differing fields.
    pub is_new_each_time: bool,
    /// Both had one question: in a place where the gate knows to look, or because nothing but a label differs.
    pub is_same_question: bool,
    /// Each of those fields only labels its request, by its name and by the look of its value.
    pub is_label: bool,
}

/// Which path each stretch of a [`Writer`]'s bytes was written under.
#[derive(Clone, Default)]
pub(super) struct FieldNames {
    path: String,
    names: Vec<String>,
    /// Where each stretch begins, and the position of its name.
    stretches: Vec<(usize, Option<usize>)>,
    pub typed: Vec<String>,
    /// Whether each message has a name of its own, as in `body.messages.0 (system).content`.
    pub names_turns: bool,
    /// How many of those there were. The steps of a tool loop have one question, and are not worth comparing.
    pub turns: usize,
}

impl FieldNames {
    /// Starts the stretch of the field `name` at the byte `at`. Gives the enclosing path, to pass to `leave`
    /// afterwards.
    pub fn enter(&mut self, name: &str, at: usize) -> String {
        let outer = self.path.clone();
        let path = [outer.as_str(), if outer.is_empty() { "" } else { "." }, &shown(name)].concat();
        let has_room = self.names.len() < MAX_NAMES && path.len() <= MAX_PATH_BYTES;
        if has_room && !self.names.contains(&path) {
            self.names.push(path.clone());
        }
        self.leave(if self.names.contains(&path) { path } else { outer.clone() }, at);
        outer
    }

    pub fn leave(&mut self, path: String, at: usize) {
        self.stretches.push((at, self.names.iter().position(|name| *name == path)));
        self.path = path;
    }
}

/// `others` are the further fields of the request's key, each as a name and a value.
pub fn profile(content: &Content, options: MatchOptions, others: &[(String, String)], names_turns: bool) -> Profile {
    let field_names = Some(FieldNames { names_turns, ..FieldNames::default() });
    let Writer { bytes, last_text, field_names, .. } =
        Writer::of(content, MatchOptions { by_wording: true, ..options }, field_names);
    let FieldNames { names, stretches, typed, turns, .. } = field_names.unwrap_or_default();
    let mut written = vec![Vec::new(); names.len()];
    for ((start, name), (end, _)) in stretches.iter().zip(stretches.iter().skip(1)) {
        if let (Some(all), Some(stretch)) = (name.and_then(|it| written.get_mut(it)), bytes.get(*start..*end)) {
            all.extend_from_slice(stretch);
        }
    }
    let fields = names.iter().zip(&written).filter(|(_, bytes)| !matches!(bytes.as_slice(), b"" | b"{}" | b"f"));
    let mut facets: Vec<_> = fields.map(|(name, bytes)| facet(name, bytes)).collect();
    facets.extend(others.iter().map(|(name, value)| facet(&shown(name), value.as_bytes())));

    let url = content.url.split('?').next().unwrap_or_default();
    let path = without_origin(url);
    facets.push(facet("path", path.as_bytes()));
    if !options.ignore.iter().any(|name| name == HOST) {
        facets.push(facet(HOST, url.strip_suffix(path).unwrap_or_default().as_bytes()));
    }
    if !options.by_wording {
        facets.push(facet("wording", typed.join("\0").as_bytes()));
        facets.push(facet("~wording", &[content.url.as_bytes(), content.body].concat()));
    }
    let question = last_text.and_then(|(place, _)| bytes.get(place));
    facets.extend(question.map(|text| facet(QUESTION, text)));
    Profile { topic: question.map(digest).unwrap_or_default() + &turns.to_string(), facets }
}

/// Each of the `recent` requests comes with its age in milliseconds. `None` if none is near, or one is the same.
pub fn near_miss(facets: &[String], recent: &[(f64, Vec<String>)]) -> Option<NearMiss> {
    let is_content = |facet: &&String| is_in_content(name_of(facet));
    let is_near = |other: &[String]| {
        let mut content = facets.iter().filter(is_content).peekable();
        content.peek().is_none() || content.any(|facet| other.contains(facet))
    };
    let near = recent.iter().filter(|(_, other)| is_near(other)).map(|(age, other)| (*age, differences(facets, other)));
    let (age, differs) = near.min_by_key(|(_, names)| names.len()).filter(|(_, names)| !names.is_empty())?;
    let is_new = |name: &String| {
        facets.iter().any(|facet| name_of(facet) == name && !recent.iter().any(|(_, other)| other.contains(facet)))
    };
    let has_question = facets.iter().any(|facet| name_of(facet) == QUESTION);
    let is_label = |name: &String| {
        facets.iter().any(|it| it.split_once(' ').is_some_and(|(mark, own)| own == name && mark.ends_with(LABEL)))
    };
    Some(NearMiss {
        is_label: differs.iter().all(is_label),
        is_new_each_time: age.abs() <= SECONDS_APART_MS && differs.iter().all(is_new),
        is_same_question: has_question || differs.iter().all(|name| is_label(name) || !is_in_content(name)),
        differs,
    })
}

/// `written` may begin with the field's own name.
fn is_label(name: &str, written: &[u8]) -> bool {
    let own = match name.split('.').collect::<Vec<_>>()[..] {
        ["header", own] => own.trim_start_matches("x-"),
        ["query" | "body", own] => own,
        ["body", holder, own] if LABEL_HOLDERS.has(holder) => own,
        _ => return false,
    };
    let count = |is_counted: fn(&u8) -> bool| written.iter().filter(|it| is_counted(it)).count();
    let is_machine_made = || count(u8::is_ascii_digit) >= 10 || count(u8::is_ascii_alphanumeric) >= own.len() + 20;
    own == "_" || LABELS.has(own) || (MAYBE_LABELS.has(own) && is_machine_made())
}

fn is_in_content(name: &str) -> bool {
    ["body", "query", QUESTION].iter().any(|start| name.starts_with(start))
}

fn differences(one: &[String], other: &[String]) -> Vec<String> {
    let lone = one.iter().filter(|it| !other.contains(it)).chain(other.iter().filter(|it| !one.contains(it)));
    let names: Vec<_> = lone.map(|facet| name_of(facet)).collect();
    let all_weak = names.iter().all(|name| name.starts_with(WEAK));
    let shown = names.iter().filter(|name| all_weak || !name.starts_with(WEAK));
    let shown: Vec<String> = shown.map(|name| name.trim_start_matches(WEAK).into()).collect();
    crate::text::sorted_set(&shown).into_iter().map(String::from).collect()
}

fn facet(name: &str, value: &[u8]) -> String {
    [digest(value).as_str(), if is_label(name, value) { LABEL } else { "" }, " ", name].concat()
}

fn name_of(facet: &str) -> &str {
    facet.split_once(' ').unwrap_or_default().1
}

fn digest(bytes: &[u8]) -> String {
    hex(sha256(bytes).get(..6).unwrap_or_default())
}
