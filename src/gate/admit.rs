//! The entry that a whole answer becomes: where it is stored, and until when.

use super::directory;
use super::keys::{Level, Share};
use super::permissions::{Permissions, Standings};
use super::receipt::{Receipt, Source};
use super::record::{Cost, Kind, StoredEntry, write_index};
use super::snapshot::Snapshot;
use super::views::{self, SharedRecords, Write};
use crate::encoding::Bytes;
use crate::error::Error;
use crate::reason::Reason;
use crate::release::{Standing, alive, is_time};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// An answer that has ended well, and whose receipt can guard an entry.
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct WholeAnswer {
    /// What the store held before the origin was called. The entry is bound to those generations, so a purge that came
    /// while the answer was being made still ends it.
    pub snapshot: Snapshot,
    /// When the origin was called, in milliseconds.
    pub made_at: f64,
    pub ttl_seconds: f64,
    pub share: Share,
    #[serde(default)]
    pub level: Level,
    pub receipt: Receipt,
    /// Has the current version of each used id and each guard.
    pub reply: Permissions,
    /// Random bytes.
    pub nonce: Bytes,
    pub cost: Cost,
    /// The length in bytes of the answer as a private entry, and as a shared entry, which keeps fewer headers.
    pub own_length: usize,
    pub shared_length: usize,
}

/// An entry that may be stored.
#[derive(Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Admission {
    pub expires_at: f64,
    /// `index` followed by the answer is a record that holds just this entry, under `key`. The harness hands that
    /// record to the requests that waited.
    pub key: String,
    pub index: Bytes,
    /// Present for a shared answer. Read the records under both keys, and call the rule again with them for the
    /// `writes`.
    pub directory_key: Option<String>,
    pub writes: Vec<Write>,
    /// Whether others will be offered it, and if the gate shares, why not.
    pub shared: bool,
    pub not_shared: Option<NotShared>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum NotShared {
    Private,
    WithheldUnknown,
    GroupsUnknown,
    TooManyViews,
}

/// Makes the entry for a fresh answer, or gives the reason why it is not stored.
pub fn admit(
    answer: &WholeAnswer,
    existing: Option<&SharedRecords>,
    now: f64,
) -> Result<Result<Admission, Reason>, Error> {
    let standings = answer.reply.standings()?;
    Ok(expiry(answer, now).and_then(|expires_at| place(answer, &standings, expires_at, existing, now)))
}

fn expiry(
    WholeAnswer { receipt: Receipt { terms, .. }, ttl_seconds, made_at, .. }: &WholeAnswer,
    now: f64,
) -> Result<f64, Reason> {
    let ttl_seconds = terms.max_age.map_or(*ttl_seconds, |it| it.min(*ttl_seconds));
    if ttl_seconds <= 0.0 {
        return Err(Reason::TtlZero);
    }
    if !is_time(*made_at) {
        return Err(Reason::ClockFailed);
    }
    let expires_at = (made_at + ttl_seconds * 1000.0).min(terms.expires_at.unwrap_or(f64::INFINITY));
    alive(expires_at, now).map(|()| expires_at)
}

fn place(
    answer: &WholeAnswer,
    standings: &Standings,
    expires_at: f64,
    existing: Option<&SharedRecords>,
    now: f64,
) -> Result<Admission, Reason> {
    let WholeAnswer { snapshot, receipt, share, .. } = answer;
    let shared_key = snapshot.shared_key.as_ref().filter(|_| receipt.terms.may_be_shared(*share));
    let (key, is_for_others) = (shared_key.unwrap_or(&snapshot.own_key), shared_key.is_some());
    let generations =
        |shared| snapshot.held.first().and_then(|held| held.generations(shared)).ok_or(Reason::StoreFailed);
    check_versions(receipt, standings)?;
    let entry = StoredEntry {
        kind: if answer.level == Level::Model { Kind::Reply } else { Kind::Answer },
        id: &[&answer.nonce[..], &answer.made_at.to_le_bytes()].concat(),
        generations: &[generations(is_for_others)?, snapshot.outer_purges().flatten().copied().collect()].concat(),
        expires_at,
        used: receipt.readable_ids().list().iter().map(|id| (*id, standings.version_of(id))).collect(),
        withheld: receipt.withheld.iter().chain(&receipt.withheld_guards).map(String::as_str).collect(),
        own_counts: (receipt.used_ids().list().len(), receipt.withheld.len()),
        cost: Some(answer.cost),
        answer: 0..if is_for_others { answer.shared_length } else { answer.own_length },
    };
    // A model's reply depends on its prompt and not on who sent it. So only an answer can have several views.
    let has_views = is_for_others && answer.level == Level::Answer;
    let (writes, shared) = match existing {
        Some(existing) => {
            let own = Write::of_entry(
                &snapshot.own_key,
                &StoredEntry { generations: &generations(false)?, ..entry.clone() },
                now,
            );
            views::place(key, &entry, own, existing, answer.ttl_seconds, now)
        }
        None if has_views => (Vec::new(), true),
        None => (vec![Write::of_entry(key, &entry, now)], is_for_others),
    };
    Ok(Admission {
        expires_at,
        key: key.clone(),
        index: write_index(key, &[entry]).into(),
        directory_key: has_views.then(|| directory::key(key)),
        writes,
        shared,
        not_shared: match &snapshot.shared_key {
            _ if shared || *share == Share::Principal => None,
            _ if is_for_others => Some(NotShared::TooManyViews),
            _ if receipt.terms.private => Some(NotShared::Private),
            None => Some(NotShared::GroupsUnknown),
            Some(_) => Some(NotShared::WithheldUnknown),
        },
    })
}

/// An entry records the current version of each source, so every copy that the model saw must have been at it.
fn check_versions(receipt: &Receipt, standings: &Standings) -> Result<(), Reason> {
    let check = |(id, seen): &Source, is_used: bool| match (standings.of(id).unwrap_or(Standing::Unreadable), seen) {
        (Standing::Unreadable, _) => Err(Reason::SourceUnreadable),
        (Standing::Disputed, _) => Err(Reason::SourceChanged),
        (Standing::Readable(Some(current)), Some(seen)) if current != seen => Err(Reason::SourceChanged),
        // A guard may come from a page that lists titles, and has no need of versions.
        (Standing::Readable(Some(_)), None) if is_used => Err(Reason::VersionUnknown),
        // The origin gave a version, so it wants an edit to end the entry. But nothing reports the current version, so
        // the gate would never notice an edit.
        (Standing::Readable(None), Some(_)) if is_used => Err(Reason::VersionUnchecked),
        _ => Ok(()),
    };
    receipt.used.iter().try_for_each(|it| check(it, true))?;
    receipt.guards.iter().try_for_each(|it| check(it, false))
}
