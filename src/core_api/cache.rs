//! `put` and `getAuthorized`.

use super::key::Keyed;
use super::scope::{MAX_FIELD, Scope};
use crate::access::{Grants, Standing};
use crate::error::{Error, Field};
use crate::input::{is_text, not_text};
use crate::release::{Entry, is_time};
use crate::value::Value;

const MAX_ANSWER: usize = 65_536;
const MAX_SOURCES: usize = 128;

pub const STORE: Field = Field::new("invalid_store", "store");

/// What `put` stores beside the answer, and the key to store it under.
pub struct NewEntry<V> {
    pub keyed: Keyed,
    pub source_ids: Vec<V>,
    pub expires_at: f64,
}

/// Checks the arguments of `put`, and gives what it is to store.
pub fn new_entry<V: Value>(
    scope: &V,
    query: &V,
    answer: &V,
    source_ids: &V,
    now: &V,
    ttl_seconds: &V,
) -> Result<NewEntry<V>, Error> {
    let keyed = Keyed::parse(scope, query)?;
    check_answer(answer)?;
    let source_ids = sources(source_ids)?;
    let now = (now.number().filter(|now| is_time(*now)))
        .ok_or_else(|| Field::new("invalid_time", "now").error("must be a finite number that is not negative"))?;
    let expires_at = (ttl_seconds.number().map(|ttl| now + ttl))
        .filter(|expires_at| expires_at.is_finite() && *expires_at > now)
        .ok_or_else(|| Field::new("invalid_time", "ttlSeconds").error("must give a finite expiry later than now"))?;
    Ok(NewEntry { keyed, source_ids, expires_at })
}

/// The stored answer, if the release rule frees it for this scope and these grants.
pub fn get_authorized<V: Value>(store: &V, scope: &V, query: &V, allowed_ids: &V, now: &V) -> Option<V> {
    let keyed = Keyed::parse(scope, query).ok()?;
    let stored = store.is_map().then(|| store.get(&V::of_text(&keyed.key)))?;
    let entry = inspect(&stored, &keyed)?;
    let grants = Grants::parse(allowed_ids)?;
    let standing = |id: &V| match grants.allows(id) {
        Some(true) => Standing::Readable(None),
        _ => Standing::Unreadable,
    };
    entry.release(now.number()?, standing).ok().cloned()
}

/// The key alone is never trusted: the entry must itself carry this question and scope.
fn inspect<V: Value>(stored: &V, wanted: &Keyed) -> Option<Entry<V, V>> {
    let digest = crate::input::text(&stored.field("queryDigest"), wanted.query_digest.len())?;
    if Scope::parse(&stored.field("scope")).ok()?.keyed(&digest) != wanted.scope.keyed(&wanted.query_digest) {
        return None;
    }
    let answer = stored.field("answer");
    check_answer(&answer).ok()?;
    let used = sources(&stored.field("sourceIds")).ok()?;
    let used = used.into_iter().map(|id| (id, None)).collect();
    Entry::new(answer, stored.field("expiresAt").number()?, used, Vec::new())
}

fn check_answer<V: Value>(answer: &V) -> Result<(), Error> {
    if is_text(answer, MAX_ANSWER) {
        return Ok(());
    }
    Err(not_text(Field::new("invalid_answer", "answer"), MAX_ANSWER))
}

fn sources<V: Value>(list: &V) -> Result<Vec<V>, Error> {
    let field = Field::new("invalid_sources", "sourceIds");
    let items = (list.items(MAX_SOURCES).filter(|items| items.len() > 0))
        .ok_or_else(|| field.error(&format!("must be an array of 1 to {MAX_SOURCES} ids")))?;
    let mut ids: Vec<V> = Vec::with_capacity(items.len());
    for id in items {
        if !is_text(&id, MAX_FIELD) {
            return Err(not_text(field, MAX_FIELD));
        }
        if ids.iter().any(|earlier| earlier.same(&id)) {
            return Err(field.error("must not list an id twice"));
        }
        ids.push(id);
    }
    Ok(ids)
}
