//! `put` and `getAuthorized`.

use super::key::{MAX_FIELD, Scope};
use crate::encoding::Bytes;
use crate::error::Error;
use crate::release::{Entry, Standing, is_time};
use crate::text::{Limit, sorted_set};
use serde::Deserialize;
use tsify::Tsify;

const MAX_ANSWER: usize = 65_536;
const MAX_SOURCES: usize = 128;

/// What the caller's `Map` holds under a key.
#[derive(Clone, Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct CoreEntry {
    pub scope: Scope,
    pub query_digest: String,
    /// In UTF-8, which crosses from JavaScript in a fraction of the time that a long string takes.
    pub answer: Bytes,
    pub source_ids: Vec<String>,
    pub expires_at: f64,
}

impl CoreEntry {
    /// Whether `put` may store this at the time `now`.
    pub fn check(&self, now: f64) -> Result<(), Error> {
        self.check_content()?;
        if !is_time(now) {
            return Err(Error::new("invalid_time", "now", "must be a finite number that is not negative"));
        }
        if !(self.expires_at.is_finite() && self.expires_at > now) {
            return Err(Error::new("invalid_time", "ttlSeconds", "must give a finite expiry later than now"));
        }
        Ok(())
    }

    /// Whether the release rule frees its answer for the request with this `key`. `granted` says for each of its
    /// sources whether the caller is allowed it.
    pub fn is_released(&self, key: &str, granted: &[u8], now: f64) -> bool {
        // Do not trust that the entry was found under `key`. Its own question and scope must give that same key.
        if self.check_content().is_err() || self.scope.key_of_digest(&self.query_digest) != key {
            return false;
        }
        let used = self.source_ids.iter().map(|id| (id.as_str(), None)).collect();
        let standing = |id: &str| match self.source_ids.iter().zip(granted).any(|(it, yes)| it == id && *yes == 1) {
            true => Standing::Readable(None),
            false => Standing::Unreadable,
        };
        Entry::new((), self.expires_at, used, Vec::new()).is_some_and(|entry| entry.release(now, &standing).is_ok())
    }

    fn check_content(&self) -> Result<(), Error> {
        self.scope.check()?;
        Limit(MAX_ANSWER, "invalid_answer").text("answer", std::str::from_utf8(&self.answer).unwrap_or_default())?;
        let limit @ Limit(_, code) = Limit(MAX_FIELD, "invalid_sources");
        if !(1..=MAX_SOURCES).contains(&self.source_ids.len()) {
            return Err(Error::new(code, "sourceIds", &format!("must be an array of 1 to {MAX_SOURCES} ids")));
        }
        self.source_ids.iter().try_for_each(|id| limit.text("sourceIds", id))?;
        if sorted_set(&self.source_ids).len() < self.source_ids.len() {
            return Err(Error::new(code, "sourceIds", "must not list an id twice"));
        }
        Ok(())
    }
}
