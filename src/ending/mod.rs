//! Whether an answer ended well. A model's API reports most failures inside a 200, and a stream can close after any.
//!
//! [`formats`] is the table of what each API's records mean. [`stop`], [`failure`] and [`closing`] hold for any
//! format. A [`BodyJudge`] goes through the records once, and then gives the verdict. [`watched`] judges the model
//! calls that the gate sees being made, whatever the app makes of them.

mod closing;
mod failure;
mod formats;
mod judge;
mod kinds;
mod langchain;
mod stop;
mod text;
mod tools;
pub mod usage;
pub mod watched;

use crate::framing::Framing;
use crate::gate::receipt::Terms;
use crate::history::Side;
use crate::json::{Json, Node};
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::text::text_of;
pub use formats::OWN_OUTPUT;
use judge::{BodyJudge, End};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use usage::Usage;
use watched::ModelText;

/// What is known of an answer's end, apart from its bytes.
#[derive(Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Evidence {
    /// It was not streamed: a value, a body that was whole when the origin returned it, or one of a declared length.
    pub is_in_one_piece: bool,
    /// The origin called `context.complete()`.
    pub is_declared: bool,
    /// The client hung up before the body closed, so the bytes alone can show that nothing is missing.
    pub hung_up: bool,
    /// What the watched model calls that ended well have written, in order.
    pub model_texts: Vec<ModelText>,
    /// A watched call has not ended, and may yet fail or run a tool.
    pub has_running_call: bool,
    /// A watched call began for this answer, so the gate would have seen its tools run.
    pub has_watched_call: bool,
    /// Meanwhile, a watched call in another async context was cut short or ran a tool. A shared queue runs a job in
    /// whichever context it has, so that call may have been this answer's.
    pub has_bad_call_nearby: bool,
    /// Of each watched call and each inner answer.
    pub call_usages: Vec<Usage>,
    /// Of each call through `modelFetch`. A library may have reported the same call.
    pub fetch_usages: Vec<Usage>,
}

/// An answer that ended well.
#[derive(Debug, Default, Serialize, Tsify)]
pub struct EndedWell {
    /// What it adds to its receipt.
    pub terms: Terms,
    pub usage: Usage,
}

/// `declared` is the framing of its media type.
pub fn judge_body(declared: Framing, body: &[u8], evidence: &Evidence, route: &Route) -> Result<EndedWell, Refusal> {
    if declared == Framing::Chunks {
        // Chunks that are all strings are pieces of one text, which an app may have framed itself.
        let text = text_of(body);
        let pieces = text.lines().map(|line| Json::parse(line).root().text().map(String::from));
        return match pieces.collect::<Option<String>>() {
            Some(joined) => judge_body(Framing::Other, joined.as_bytes(), evidence, route),
            None => judge_body(Framing::Lines, body, evidence, route),
        };
    }
    let (end, judge, EndedWell { terms, usage }) =
        read(declared, body, route).map_err(|it| if evidence.hung_up { aborted() } else { it })?;
    if evidence.has_running_call {
        return Err(if evidence.hung_up { aborted() } else { watched::ended_badly(Reason::Unfinished) });
    }
    let is_all_sent =
        || watched::is_all_sent(&evidence.model_texts, body, &[&*judge.text.listed, &judge.text.unlisted].concat());
    let is_stated = match end {
        End::LastEvent => true,
        _ if evidence.hung_up => return Err(aborted()),
        End::NoReason => false,
        // A value is complete even if the model that wrote it was cut short. So after a model call nearby ended badly,
        // prose with no good stop reason needs other evidence.
        _ if evidence.has_bad_call_nearby && !judge.has_good_stop() && has_prose(body) => false,
        End::Stated => true,
        End::Unstated => evidence.is_in_one_piece,
    };
    if !(is_stated || evidence.is_declared || is_all_sent()) {
        return Err(Reason::EndUnknown.into());
    }
    let is_watched = || evidence.has_watched_call && (!evidence.has_bad_call_nearby || is_all_sent());
    if route.tools.is_some() && !judge.tools.are_shown && !is_watched() {
        return Err(Reason::ToolsUnseen.into());
    }
    // Prefer the usage of the calls that the gate watched, since a body shows that of its last call at most.
    Ok(EndedWell {
        terms,
        usage: Usage::total(&evidence.call_usages).max(Usage::total(&evidence.fetch_usages)).or(usage),
    })
}

/// Like [`judge_body`], for a model's own reply. The reply may call the app's tools, must be in a known format, and
/// must state its end.
pub fn judge_reply(framing: Framing, body: &[u8], hung_up: bool, route: &Route) -> Result<Usage, Refusal> {
    match read(framing, body, route) {
        Ok((End::LastEvent, judge, ended)) if judge.text.is_known => Ok(ended.usage),
        // An SDK may hang up right after the event that says what went wrong. Report that reason, and not the hang-up.
        Err(refusal) if !matches!(refusal.reason, Reason::Unfinished | Reason::EmptyAnswer) || !hung_up => Err(refusal),
        _ if hung_up => Err(aborted()),
        Ok((End::Stated, judge, ended)) if judge.text.is_known => Ok(ended.usage),
        _ => Err(Reason::Unfinished.into()),
    }
}

/// Reads all the records of a body. Gives how it ended, the judge that saw them, and the terms and usage that apply if
/// that end is accepted.
fn read<'a>(declared: Framing, body: &[u8], route: &'a Route) -> Result<(End, BodyJudge<'a>, EndedWell), Refusal> {
    let text = match (declared, std::str::from_utf8(body)) {
        _ if body.is_empty() => return Err(Reason::EmptyAnswer.into()),
        (Framing::File, _) => return Ok((End::Unstated, BodyJudge::new(declared, route), EndedWell::default())),
        (Framing::Binary, _) => return Err(Reason::Binary.into()),
        (_, Ok(text)) if !body.contains(&0) => text.strip_prefix('\u{feff}').unwrap_or(text),
        (Framing::Other, _) => return Err(Reason::Binary.into()),
        _ => return Err(Reason::Unfinished.into()),
    };
    let framing = declared.or_sniffed(text);
    let mut judge = BodyJudge::new(framing, route);
    let search = route.search(Side::Answer, "the answer's field");
    let (mut has_ignored_id, mut usage) = (false, Usage::default());
    framing.split(text, &mut |record| {
        let json = Json::parse(record.data);
        // A conversation id that `ignore` lists does not stop the answer from being stored. But a hit would repeat the
        // asker's id, so the entry stays private.
        has_ignored_id |= search.record(record.name, json.root())?;
        usage.find(json.root(), 0);
        judge.record(&record, json.root()).map_err(Refusal::from)
    })?;
    let terms = Terms { private: judge.is_private || has_ignored_id, ..Terms::default() };
    Ok((judge.verdict()?, judge, EndedWell { terms, usage }))
}

/// Whether a model may have written a body, or a field at its top. A list of search results has no such text.
fn has_prose(body: &[u8]) -> bool {
    let text = text_of(body);
    let json = Json::parse(&text);
    let is_prose = |value: Node| value.text().is_some_and(|text| text.contains(' ') || !text.is_ascii());
    json.root().is_absent() || is_prose(json.root()) || json.root().members().any(|(_, value)| is_prose(value))
}

fn aborted() -> Refusal {
    Reason::Aborted.into()
}
