//! Builds what a store might hold, and what an authorizer might say.

use crate::plain::Plain;
use mayread::gate::keys::Keys;
use mayread::gate::record::{Stored, write_index};
use mayread::gate::reply::{Reply, Standings};
use mayread::gate::snapshot::{Held, Snapshot};
use mayread::value::Value;

pub const TENANT: [u8; 16] = [1; 16];
/// The tenant's generation, then the principal's.
pub const BOTH: [u8; 32] = {
    let mut both = [1; 32];
    both[31] = 2;
    both
};

pub fn bytes(bytes: &[u8]) -> Plain {
    Plain::Bytes(bytes.into())
}

pub fn snapshot(held: Vec<Held<Plain>>) -> Snapshot<Plain> {
    let [tenant_generation, principal_generation, own] = ["tenant", "principal", "own"].map(String::from);
    Snapshot { keys: Keys { tenant_generation, principal_generation, own, shared: Some("shared".into()) }, held }
}

/// What one secret holds, with both generations in place.
pub fn held(own: Option<Plain>, shared: Option<Plain>) -> Held<Plain> {
    Held { tenant_generation: Some(bytes(&TENANT)), principal_generation: Some(bytes(&BOTH[16..])), own, shared }
}

/// A reply about `ids`, of which those in `readable` (`id` or `id@version`) are allowed and listed.
pub fn standings(ids: &[impl AsRef<str>], readable: &[&str]) -> Standings {
    let row = |(id, version): (&str, Option<&str>)| (id.into(), plain!({"tenantId": "t", "version": version}));
    let ids = Plain::Array(ids.iter().map(|id| Plain::of_text(id.as_ref())).collect());
    let catalog = Plain::Map(entry(readable, &[]).used.into_iter().map(row).collect());
    Reply { tenant_id: plain!("t"), allowed: ids.clone(), ids, has_authorizer: true, has_catalog: true, catalog }
        .standings()
        .unwrap()
}

/// A shared entry with an answer of three bytes, which expires at 5000.
pub fn entry<'a>(used: &[&'a str], withheld: &[&'a str]) -> Stored<'a> {
    Stored {
        id: &[0xab],
        generations: &TENANT,
        expires_at: 5000.0,
        used: used.iter().map(|it| it.split_once('@').map_or((*it, None), |(id, at)| (id, Some(at)))).collect(),
        withheld: withheld.to_vec(),
        answer: 0..3,
    }
}

/// Each answer is its entry's position, repeated.
pub fn record(key: &str, entries: &[Stored]) -> Plain {
    let mut record = write_index(key, entries);
    for (position, entry) in entries.iter().enumerate() {
        record.extend(vec![position as u8; entry.answer.len()]);
    }
    bytes(&record)
}
