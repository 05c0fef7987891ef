//! Where a shared answer goes. Suppose Ann may read the salaries and Ben may not, so one question has two answers. Each
//! is a view: an answer with the documents that it used and withheld. A question's shared record holds its first few
//! views. Any further view has a record of its own, which a [`directory`] lists.

use super::record::{Kind, Record, StoredEntry, write_index};
use super::snapshot::GENERATION_BYTES;
use super::{MAX_IDS, directory};
use crate::encoding::Bytes;
use crate::ids::Ids;
use crate::release::alive;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

const MAX_VIEWS: usize = 8;
const MAX_ANSWER_BYTES: usize = 2 << 20;

/// What the store holds for a shared question, read again since others may have added views meanwhile.
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(default)]
pub struct SharedRecords {
    #[tsify(type = "Bytes | undefined")]
    pub record: Option<Record>,
    pub directory: Option<Bytes>,
}

/// A record to write: `start`, then the new answer if it has that, and then the `kept` ranges of the old shared record.
#[derive(Debug, Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Write {
    pub key: String,
    pub start: Bytes,
    pub has_answer: bool,
    pub kept: Vec<(usize, usize)>,
    /// Stores count whole seconds. The exact expiry is in the entry.
    pub seconds: f64,
}

impl Write {
    pub fn of_entry(key: &str, entry: &StoredEntry, now: f64) -> Self {
        Self::of_entries(key, std::slice::from_ref(entry), now)
    }

    /// The first entry is the new one.
    fn of_entries(key: &str, entries: &[StoredEntry], now: f64) -> Self {
        Self {
            key: key.into(),
            start: write_index(key, entries).into(),
            has_answer: true,
            kept: entries.iter().skip(1).map(|it| (it.answer.start, it.answer.end)).collect(),
            seconds: seconds_until(entries.iter().map(|it| it.expires_at).fold(0.0, f64::max), now),
        }
    }
}

/// The writes that add a view, and whether others will find it. No view pushes out another.
///
/// `own` keeps the entry as a private one too, so that the asker of a further view finds it with one read.
pub fn place(
    key: &str,
    entry: &StoredEntry,
    own: Write,
    existing: &SharedRecords,
    ttl_seconds: f64,
    now: f64,
) -> (Vec<Write>, bool) {
    let others = existing.record.iter().flat_map(|record| record.entries(key)).flatten();
    let mut views = vec![entry.clone()];
    views.extend(others.filter(|view| alive(view.expires_at, now).is_ok() && !supersedes(entry, view)));
    let ids: Ids = views.iter().flat_map(StoredEntry::ids).collect();
    let bytes: usize = views.iter().map(|view| view.answer.len()).sum();
    if views.len() == 1 || (views.len() <= MAX_VIEWS && ids.list().len() <= MAX_IDS && bytes <= MAX_ANSWER_BYTES) {
        return (vec![Write::of_entries(key, &views, now)], true);
    }

    let old_directory = existing.directory.as_deref().map_or(&[][..], Vec::as_slice);
    let Some(listing) = directory::add(key, entry, old_directory, now) else { return (vec![own], false) };
    let seconds = seconds_until(listing.last_expiry, now).max(ttl_seconds.ceil());
    let whole_record = existing.record.iter().map(|record| (0, record.length)).collect();
    let writes = vec![
        own,
        Write::of_entry(&listing.view_key, entry, now),
        Write { key: directory::key(key), start: listing.directory.into(), seconds, ..Write::default() },
        // The record has to last as long as the directory, since a lookup that finds no record looks no further.
        Write { key: key.into(), kept: whole_record, seconds, ..Write::default() },
    ];
    (writes, true)
}

fn seconds_until(expires_at: f64, now: f64) -> f64 {
    ((expires_at - now) / 1000.0).ceil()
}

/// Whether `old` is for the same view, or `newest` shows that it can no longer be released.
fn supersedes(newest: &StoredEntry, old: &StoredEntry) -> bool {
    let edited = |(id, version): &(&str, Option<&str>)| newest.used.iter().any(|it| it.0 == *id && it.1 != *version);
    // An entry of an earlier format has another generation for its question, so only the tenant's is compared.
    let compared = if old.kind == Kind::Former { old.generations.get(..GENERATION_BYTES) } else { None };
    !newest.generations.starts_with(compared.unwrap_or(old.generations))
        || old.used.iter().any(edited)
        || (old.used == newest.used && old.withheld == newest.withheld)
}
