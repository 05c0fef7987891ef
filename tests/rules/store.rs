//! Builds what a store might hold, and what an authorizer might say.

use mayread::encoding::Bytes;
use mayread::gate::permissions::Permissions;
use mayread::gate::receipt::{Receipt, Source};
use mayread::gate::record::{Kind, Record, StoredEntry, write_index};
use mayread::gate::snapshot::{Held, Snapshot};

pub const TENANT: [u8; 16] = [1; 16];
/// The tenant's generation, then the principal's.
pub const BOTH: [u8; 32] = {
    let mut both = [1; 32];
    both[31] = 2;
    both
};

pub const QUESTION: [u8; 16] = [3; 16];

pub fn bytes(bytes: &[u8]) -> Option<Bytes> {
    Some(bytes.to_vec().into())
}

pub fn snapshot(held: Vec<Held>) -> Snapshot {
    Snapshot { own_key: "own".into(), shared_key: Some("shared".into()), held, has_former: true, ..Default::default() }
}

/// What one secret holds, with every generation in place.
pub fn held(own: Option<Record>, shared: Option<Record>) -> Held {
    Held {
        tenant_generation: bytes(&TENANT),
        principal_generation: bytes(&BOTH[16..]),
        own,
        shared,
        question_generation: bytes(&QUESTION),
        former_generation: None,
    }
}

/// Each is written `id` or `id@version`.
pub fn sources(written: &[&str]) -> Vec<Source> {
    entry(written, &[]).used.into_iter().map(|(id, version)| (id.into(), version.map(String::from))).collect()
}

pub fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|it| it.to_string()).collect()
}

pub fn receipt(used: &[&str], withheld: &[&str]) -> Receipt {
    Receipt { used: sources(used), withheld: texts(withheld), ..Receipt::default() }
}

/// A reply about `ids`, of which the sources in `readable` are allowed and in the catalog.
pub fn reply(ids: &[impl AsRef<str>], readable: &[&str]) -> Permissions {
    let readable = sources(readable);
    let (granted, denied) =
        ids.iter().map(|id| id.as_ref().to_string()).partition(|id| readable.iter().any(|it| it.0 == *id));
    let catalog = readable.into_iter().map(|(id, version)| (id, "t".into(), version)).collect();
    Permissions { tenant_id: "t".into(), granted, denied, versions: Vec::new(), catalog: Some(catalog) }
}

/// A shared entry of record format 1, with an answer of three bytes, which expires at 5000.
pub fn entry<'a>(used: &[&'a str], withheld: &[&'a str]) -> StoredEntry<'a> {
    StoredEntry {
        kind: Kind::Former,
        id: &[0xab],
        generations: &TENANT,
        expires_at: 5000.0,
        used: used.iter().map(|it| it.split_once('@').map_or((*it, None), |(id, at)| (id, Some(at)))).collect(),
        withheld: withheld.to_vec(),
        own_counts: (used.len(), withheld.len()),
        cost: None,
        answer: 0..3,
    }
}

/// Each answer is its entry's position, repeated.
pub fn record_bytes(key: &str, entries: &[StoredEntry]) -> Vec<u8> {
    let mut record = write_index(key, entries);
    for (position, entry) in entries.iter().enumerate() {
        record.extend(vec![position as u8; entry.answer.len()]);
    }
    record
}

pub fn read(bytes: &[u8]) -> Record {
    Record::read(bytes.len(), |length| bytes[..length].to_vec())
}

pub fn record(key: &str, entries: &[StoredEntry]) -> Record {
    read(&record_bytes(key, entries))
}
