//! The bytes of a record: an index of entries, then their answers.
//!
//! The answers are never copied into the module: an entry says where its answer lies.
//! `docs/formats.md` gives the layout.

use crate::encoding::{Cursor, write_bytes, write_count};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tsify::Tsify;

/// Formats 1 and 2 are still read. Neither has a [`Kind`] or guards, and format 1 has no [`Cost`].
const FORMAT: u8 = 3;
const UNKNOWN: u32 = u32::MAX;
/// The format byte and the length of the index.
const PREFIX: usize = 5;
/// Most indexes lie within so many bytes, and are then read in one go.
const USUAL_INDEX: usize = 1024;
pub const NONCE_BYTES: usize = 8;

/// A record's index as a store returned it. Nothing in it is trusted yet.
#[derive(Clone, Debug)]
#[cfg_attr(not(all(target_arch = "wasm32", feature = "gate")), derive(serde::Deserialize))]
pub struct Record {
    /// Empty if the record is too short to have one, or is of another format.
    index: Vec<u8>,
    format: u8,
    pub length: usize,
}

/// What an entry holds, as one byte of its record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An answer that was stored in format 1 or 2. Those formats kept a question's generation under another key, which
    /// the code calls the former generation.
    Former = 0,
    Answer = 1,
    /// A model's reply.
    Reply = 2,
}

/// One entry of a record.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredEntry<'a> {
    pub kind: Kind,
    /// Random bytes, followed in newer entries by the time at which the origin was called.
    pub id: &'a [u8],
    /// The tenant's generation, the principal's if the entry is private, and in newer entries the question's.
    pub generations: &'a [u8],
    pub expires_at: f64,
    pub used: Vec<(&'a str, Option<&'a str>)>,
    pub withheld: Vec<&'a str>,
    /// How many ids at the start of `used` and of `withheld` are the answer's own. The ids after those are its guards.
    pub own_counts: (usize, usize),
    pub cost: Option<Cost>,
    /// A range of the record's bytes. Writing uses its length alone.
    pub answer: Range<usize>,
}

/// What it took to make an answer, and so what a hit on it saves. A count that is absent is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    pub ms: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u32>,
}

impl Record {
    /// `start` gives as many bytes as it is asked for, from the start of a record that has `length`.
    pub fn read(length: usize, start: impl Fn(usize) -> Vec<u8>) -> Self {
        let usual = start(length.min(USUAL_INDEX));
        let format = usual.first().copied().unwrap_or_default();
        let index = || {
            let declared = Cursor(usual.get(1..).filter(|_| (1..=FORMAT).contains(&format))?).count()?;
            let end = PREFIX.checked_add(declared).filter(|end| *end <= length)?;
            Some(if end <= usual.len() { usual } else { start(end) }.get(PREFIX..end)?.to_vec())
        };
        Self { index: index().unwrap_or_default(), format, length }
    }

    /// The entries, newest first, if the record is whole and was written for this key.
    pub fn entries(&self, key: &str) -> Option<Vec<StoredEntry<'_>>> {
        let mut cursor = Cursor(&self.index);
        if cursor.text()? != key {
            return None;
        }
        let mut end = PREFIX + self.index.len();
        let entries = cursor.list(|cursor| {
            let start = end;
            end = end.checked_add(cursor.count()?)?;
            let (id, generations, expiry) = (cursor.bytes()?, cursor.bytes()?, *cursor.array()?);
            let used =
                cursor.list(|it| Some((read_id(it)?, Some(it.text()?).filter(|version| !version.is_empty()))))?;
            let withheld = cursor.list(read_id)?;
            let cost = if self.format == 1 { None } else { read_cost(cursor)? };
            let (kind, own_counts) = match self.format {
                FORMAT => (read_kind(cursor)?, (cursor.count()?, cursor.count()?)),
                _ => (Kind::Former, (used.len(), withheld.len())),
            };
            let (expires_at, answer) = (f64::from_le_bytes(expiry), start..end);
            Some(StoredEntry { kind, id, generations, expires_at, used, withheld, own_counts, cost, answer })
        })?;
        (cursor.0.is_empty() && end == self.length).then_some(entries)
    }
}

impl<'a> StoredEntry<'a> {
    /// The random bytes at the start of its id.
    pub fn nonce(&self) -> &'a [u8] {
        self.id.get(..NONCE_BYTES).unwrap_or(self.id)
    }

    /// When the origin was called, if the entry says.
    pub fn made_at(&self) -> Option<f64> {
        self.id.get(NONCE_BYTES..)?.first_chunk().copied().map(f64::from_le_bytes)
    }

    /// When it expires for a gate with this TTL, which may be shorter than that of the gate that stored it.
    pub fn expiry_under(&self, ttl_seconds: f64, now: f64) -> f64 {
        let ttl = 1000.0 * ttl_seconds;
        match self.made_at() {
            Some(made_at) => self.expires_at.min(made_at + ttl),
            // An old entry does not record its age. If it has more than this gate's TTL left, it was stored under a
            // longer TTL, and counts as expired.
            None if self.expires_at > now + ttl => now,
            None => self.expires_at,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.used.iter().map(|(id, _)| *id).chain(self.withheld.iter().copied())
    }
}

/// All of a record but the answers, which follow in the order of the entries.
pub fn write_index(key: &str, entries: &[StoredEntry]) -> Vec<u8> {
    let mut index = Vec::new();
    write_bytes(&mut index, key.as_bytes());
    write_count(&mut index, entries.len());
    for entry in entries {
        write_count(&mut index, entry.answer.len());
        write_bytes(&mut index, entry.id);
        write_bytes(&mut index, entry.generations);
        index.extend(entry.expires_at.to_le_bytes());
        write_count(&mut index, entry.used.len());
        for (id, version) in &entry.used {
            write_bytes(&mut index, id.as_bytes());
            write_bytes(&mut index, version.unwrap_or_default().as_bytes());
        }
        write_count(&mut index, entry.withheld.len());
        for id in &entry.withheld {
            write_bytes(&mut index, id.as_bytes());
        }
        let counts = entry.cost.map_or([None; 3], |it| [Some(it.ms), it.input_tokens, it.output_tokens]);
        index.extend(counts.iter().flat_map(|count| count.unwrap_or(UNKNOWN).to_le_bytes()));
        index.push(entry.kind as u8);
        write_count(&mut index, entry.own_counts.0);
        write_count(&mut index, entry.own_counts.1);
    }
    let mut record = vec![FORMAT];
    write_bytes(&mut record, &index);
    record
}

fn read_id<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    cursor.text().filter(|id| !id.is_empty() && !id.as_bytes().contains(&0))
}

fn read_kind(cursor: &mut Cursor) -> Option<Kind> {
    let [byte] = *cursor.array()?;
    [Kind::Former, Kind::Answer, Kind::Reply].into_iter().find(|kind| *kind as u8 == byte)
}

/// The inner `None` is for an entry that came from a record of format 1.
fn read_cost(cursor: &mut Cursor) -> Option<Option<Cost>> {
    let mut count = || Some(Some(u32::from_le_bytes(*cursor.array()?)).filter(|it| *it != UNKNOWN));
    let (ms, input_tokens, output_tokens) = (count()?, count()?, count()?);
    Some(ms.map(|ms| Cost { ms, input_tokens, output_tokens }))
}
