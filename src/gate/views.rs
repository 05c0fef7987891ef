//! Which answers the record of a shared question holds: one for each of its first few views of the documents.

use super::MAX_IDS;
use super::admit::store_seconds;
use super::ids::Ids;
use super::record::{Record, Stored, write_index};
use crate::release::alive;
use crate::value::Value;
use std::ops::Range;

const MAX_VIEWS: usize = 8;
const MAX_ANSWER_BYTES: usize = 2 << 20;

/// A shared record with one more view.
#[derive(Debug)]
pub struct Merged {
    pub index: Vec<u8>,
    /// The answers of the old record that follow the new answer.
    pub kept: Vec<Range<usize>>,
    pub store_seconds: f64,
}

/// Puts the entry of `fresh` before those of `old` that are still of use. `None` if they do not all fit: no view
/// pushes out another, and so this one goes to the [`super::overflow`].
pub fn merge<V: Value>(key: &str, fresh: &V, old: &V, now: f64) -> Option<Merged> {
    let (fresh, old) = (Record::read(fresh)?, Record::read(old));
    let mut views = fresh.entries(key)?;
    let newest = views.first()?.clone();
    let others = old.as_ref().and_then(|old| old.entries(key)).unwrap_or_default();
    views.extend(others.into_iter().filter(|view| alive(view.expires_at, now).is_ok() && !supersedes(&newest, view)));
    let ids: Ids = views.iter().flat_map(Stored::ids).collect();
    let bytes: usize = views.iter().map(|view| view.answer.len()).sum();
    let fits = views.len() <= MAX_VIEWS && ids.list().len() <= MAX_IDS && bytes <= MAX_ANSWER_BYTES;
    let last_expiry = views.iter().map(|view| view.expires_at).fold(0.0, f64::max);
    (fits || views.len() == 1).then(|| Merged {
        index: write_index(key, &views),
        kept: views.iter().skip(1).map(|view| view.answer.clone()).collect(),
        store_seconds: store_seconds(last_expiry, now),
    })
}

/// Whether `old` is for the same view, or `newest` shows that it can no longer be released.
fn supersedes(newest: &Stored, old: &Stored) -> bool {
    let edited = |(id, version): &(&str, Option<&str>)| newest.used.iter().any(|it| it.0 == *id && it.1 != *version);
    old.generations != newest.generations
        || old.used.iter().any(edited)
        || (old.used == newest.used && old.withheld == newest.withheld)
}
