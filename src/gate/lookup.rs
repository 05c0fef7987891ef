//! A lookup: which stored entries are worth a call to the authorizer, and which of them the release rule then frees.

use super::directory;
use super::entry_id::{EntryIds, QuestionTag};
use super::keys::{Level, question_key};
use super::permissions::Permissions;
use super::receipt::{Receipt, Terms};
use super::record::{Cost, Kind, Record, StoredEntry};
use super::snapshot::Snapshot;

use crate::error::Error;
use crate::ids::Ids;
use crate::reason::Reason;
use crate::release::{Entry, Role, Standing, Verdict, alive};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tsify::Tsify;

/// What a lookup takes besides the store's [`Snapshot`].
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct LookupOptions {
    /// The key and the bytes of a new record, passed to those who waited for it before the store has it.
    #[tsify(type = "[key: string, record: Bytes] | undefined")]
    pub handover: Option<(String, Record)>,
    pub ttl_seconds: f64,
    /// The client's, in seconds.
    pub max_age: Option<f64>,
    /// Whether anyone will read the [`Check`]s.
    pub wants_checks: bool,
    /// The same for a hit's receipt and its cost.
    pub wants_receipt: bool,
    #[serde(default)]
    pub level: Level,
}

#[derive(Debug, Serialize, Tsify)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum LookupVerdict {
    /// The ids of every live entry, so that one call to the authorizer serves.
    Ask { ask: Vec<String> },
    /// The store has an entry of an earlier record format, whose question's generation lies under another key. The
    /// harness must read the store again, with this key too.
    ReadAgain { former_generation: String },
    Hit {
        released: Released,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        #[tsify(optional)]
        checks: Vec<Check>,
    },
    /// `reason` is that of the entry that would have been preferred. Further views may be listed under `directory_key`.
    Miss { reason: Reason, checks: Vec<Check>, directory_key: Option<String> },
}

/// Where in its record an answer lies that the release rule has freed. The harness has no other way to find the answer.
#[derive(Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Released {
    pub entry_id: String,
    pub shared: bool,
    /// The position in [`Snapshot::held`] of its record, or `None` for the handover.
    pub held_index: Option<usize>,
    pub start: usize,
    pub end: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
}

/// How one entry fared, for the operator.
#[derive(Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub entry_id: String,
    pub shared: bool,
    pub reason: Reason,
    pub sources: Vec<CheckedSource>,
}

#[derive(Debug, Serialize, Tsify)]
pub struct CheckedSource {
    pub id: String,
    pub role: Role,
    pub verdict: Verdict,
}

/// A live entry that has yet to face the release rule.
struct Offer<'a> {
    stored: StoredEntry<'a>,
    entry: Entry<'a, Range<usize>>,
    expires_at: f64,
    shared: bool,
    held_index: Option<usize>,
}

pub fn look_up(
    snapshot: &Snapshot,
    options: &LookupOptions,
    (ids, [tag, former_tag]): (EntryIds, [QuestionTag; 2]),
    reply: Option<&Permissions>,
    now: f64,
) -> Result<LookupVerdict, Error> {
    let Some((offers, first_refusal)) = offers(snapshot, options, now) else {
        return Ok(LookupVerdict::ReadAgain { former_generation: question_key(ids.tenant_id, former_tag) });
    };
    if reply.is_none() {
        let ask = offers.iter().flat_map(|offer| offer.stored.ids()).collect::<Ids>().to_vec();
        if !ask.is_empty() {
            return Ok(LookupVerdict::Ask { ask });
        }
    }
    let no_reply = Permissions::default();
    let standings = reply.unwrap_or(&no_reply).standings()?;
    let (mut refusal, mut checks) = (None, Vec::new());
    for Offer { stored, entry, expires_at, shared, held_index } in offers {
        stored.ids().try_for_each(|id| standings.of(id).map(drop))?;
        let standing = |id: &str| standings.of(id).unwrap_or(Standing::Disputed);
        let verdict = entry.release(now, &standing);
        // An entry of an earlier format keeps the id that it had.
        let entry_id = ids.entry_id(stored.nonce(), if stored.kind == Kind::Former { &former_tag } else { &tag });
        if options.wants_checks {
            let sources = entry.verdicts(&standing).enumerate().map(|(position, (id, role, verdict))| {
                let is_guard = role == Role::Used && position >= stored.own_counts.0;
                CheckedSource { id: id.into(), role: if is_guard { Role::Guard } else { role }, verdict }
            });
            let reason = verdict.clone().err().unwrap_or(Reason::Released);
            checks.push(Check { entry_id: entry_id.clone(), shared, reason, sources: sources.collect() });
        }
        match verdict {
            Ok(Range { start, end }) => {
                let receipt = options.wants_receipt.then(|| receipt_of(&stored, shared, expires_at));
                let cost = stored.cost.filter(|_| options.wants_receipt);
                return Ok(LookupVerdict::Hit {
                    released: Released { entry_id, shared, held_index, start, end, receipt, cost },
                    checks,
                });
            }
            Err(reason) => refusal = refusal.or(Some(reason)),
        }
    }
    // A question has a directory only once its shared record is full.
    let has_views = options.level == Level::Answer && snapshot.held.iter().any(|held| held.shared.is_some());
    let directory_key = snapshot.shared_key.as_deref().filter(|_| has_views).map(directory::key);
    Ok(LookupVerdict::Miss { reason: refusal.or(first_refusal).unwrap_or(Reason::NoEntry), checks, directory_key })
}

/// The live entries in order of preference, the asker's own first, and the reason why the first rejected entry was not
/// live. `None` if the snapshot lacks a generation that an entry needs.
fn offers<'a>(
    snapshot: &'a Snapshot,
    options: &'a LookupOptions,
    now: f64,
) -> Option<(Vec<Offer<'a>>, Option<Reason>)> {
    let (mut offers, mut refusal) = (Vec::new(), None);
    for (key, shared) in [(Some(&snapshot.own_key), false), (snapshot.shared_key.as_ref(), true)] {
        let Some(key) = key else { continue };
        let held = snapshot.held.iter().enumerate();
        let stored = held.filter_map(|(held_index, held)| {
            Some((if shared { &held.shared } else { &held.own }.as_ref()?, held, Some(held_index)))
        });
        // A record from a leader is checked against the generations that this request read, so a purge ends it too.
        let handed = options.handover.iter().filter(|(handed_key, _)| handed_key == key).zip(snapshot.held.first());
        for (record, held, held_index) in stored.chain(handed.map(|((_, record), held)| (record, held, None))) {
            let entries = record.entries(key);
            refusal = refusal.or(entries.is_none().then_some(Reason::CorruptEntry));
            for stored in entries.into_iter().flatten() {
                if stored.kind == Kind::Former && !snapshot.has_former && alive(stored.expires_at, now).is_ok() {
                    return None;
                }
                match live_entry(
                    &stored,
                    held.is_current(&stored, shared) && snapshot.is_after_outer_purges(&stored),
                    options,
                    now,
                ) {
                    Ok((entry, expires_at)) => offers.push(Offer { stored, entry, expires_at, shared, held_index }),
                    Err(reason) => refusal = refusal.or(Some(reason)),
                }
            }
        }
    }
    Some((offers, refusal))
}

/// The entry if it is neither purged nor too old, and the time at which it expires under this gate's TTL.
fn live_entry<'a>(
    stored: &StoredEntry<'a>,
    is_current: bool,
    options: &LookupOptions,
    now: f64,
) -> Result<(Entry<'a, Range<usize>>, f64), Reason> {
    alive(stored.expires_at, now)?;
    if !is_current {
        return Err(Reason::Purged);
    }
    let entry = match (options.level, stored.kind) {
        (Level::Model, Kind::Reply) => Entry::of_reply(stored.answer.clone(), stored.expires_at),
        (Level::Model, _) | (_, Kind::Reply) => None,
        _ => Entry::new(stored.answer.clone(), stored.expires_at, stored.used.clone(), stored.withheld.clone()),
    };
    let (entry, expires_at) = (entry.ok_or(Reason::CorruptEntry)?, stored.expiry_under(options.ttl_seconds, now));
    alive(expires_at, now)?;
    let is_too_old = |most: f64| stored.made_at().is_none_or(|at| now - at > 1000.0 * most);
    if options.max_age.is_some_and(is_too_old) { Err(Reason::Expired) } else { Ok((entry, expires_at)) }
}

/// What a hit adds to the receipt of an answer that is built on it.
fn receipt_of(stored: &StoredEntry, shared: bool, expires_at: f64) -> Receipt {
    let mut used: Vec<_> =
        stored.used.iter().map(|(id, version)| (id.to_string(), version.map(String::from))).collect();
    let mut withheld: Vec<_> = stored.withheld.iter().map(|id| id.to_string()).collect();
    Receipt {
        guards: used.split_off(stored.own_counts.0.min(used.len())),
        withheld_guards: withheld.split_off(stored.own_counts.1.min(withheld.len())),
        used,
        withheld,
        // An entry does not record why it is private, so an answer that is built on a private entry is private too.
        terms: Terms { private: !shared, expires_at: Some(expires_at), ..Terms::default() },
    }
}
