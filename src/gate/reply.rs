//! What the authorizer and the catalog said of a list of ids.

use super::MAX_ID;
use crate::access::{Grants, MAX_GRANT_LIST, Standing, in_tenant};
use crate::input::text;
use crate::reason::Reason;
use crate::value::Value;
use std::collections::BTreeMap;

/// 2^53 - 1. Past it, two versions could be the same number.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// As they gave it, unread.
pub struct Reply<V> {
    pub tenant_id: V,
    /// The array of ids that was put to them.
    pub ids: V,
    /// `false` if the catalog alone was asked.
    pub has_authorizer: bool,
    pub allowed: V,
    /// Having no catalog is not the same as having one that gives nothing.
    pub has_catalog: bool,
    pub catalog: V,
}

/// The standing of each id that a [`Reply`] is about, and of no other.
#[derive(Debug)]
pub struct Standings(BTreeMap<String, Standing>);

impl<V: Value> Reply<V> {
    /// Readable means allowed, and listed under the reader's tenant. Nonsense about any id fails all.
    pub fn standings(&self) -> Result<Standings, Reason> {
        if let Some(grants) = Grants::parse(&self.allowed) {
            let standing = |allowed| if allowed { Standing::Readable(None) } else { Standing::Unreadable };
            return self.judge(&|id, _| grants.allows(id).map(standing));
        }
        let Standings(given) = versioned(&self.allowed).ok_or(Reason::AuthorizerFailed)?;
        self.judge(&|_, id| Some(given.get(id).cloned().unwrap_or(Standing::Unreadable)))
    }

    /// The current versions, from those who were asked for them. No answer is released on this.
    pub fn listings(&self) -> Result<Standings, Reason> {
        if self.has_authorizer { self.standings() } else { self.judge(&|_, _| Some(Standing::Readable(None))) }
    }

    fn judge(&self, allowed: &dyn Fn(&V, &str) -> Option<Standing>) -> Result<Standings, Reason> {
        if self.has_catalog && !self.catalog.is_map() {
            return Err(Reason::CatalogFailed);
        }
        let mut standings = BTreeMap::new();
        for id in self.ids.each() {
            let listing = self.listing(&id).ok_or(Reason::CatalogFailed)?;
            let text = id.string().ok_or(Reason::AuthorizerFailed)?;
            let standing = allowed(&id, &text).ok_or(Reason::AuthorizerFailed)?;
            standings.insert(text, standing.and(listing));
        }
        // Keyed by numbers or objects, either would deny every id, for ever and without a word.
        if standings.values().all(|standing| *standing == Standing::Unreadable) {
            for (keyed, fault) in [(&self.allowed, Reason::AuthorizerFailed), (&self.catalog, Reason::CatalogFailed)] {
                if keyed.first_key().is_numeric() || keyed.first_key().is_object() {
                    return Err(fault);
                }
            }
        }
        Ok(Standings(standings))
    }

    fn listing(&self, id: &V) -> Option<Standing> {
        if !self.has_catalog {
            return Some(Standing::Readable(None));
        }
        let row = self.catalog.get(id);
        if in_tenant(&row, &self.tenant_id) {
            return version(&row.field("version")).map(Standing::Readable);
        }
        (row.is_nothing() || row.is_object()).then_some(Standing::Unreadable)
    }
}

impl Standings {
    /// The same for two readers who may read the same of these ids.
    pub fn view(&self) -> String {
        self.0.values().map(|standing| if *standing == Standing::Unreadable { '0' } else { '1' }).collect()
    }

    /// An id that the reply is not about is neither readable nor unreadable.
    pub fn of(&self, id: &str) -> Result<&Standing, Reason> {
        self.0.get(id).ok_or(Reason::AuthorizerFailed)
    }

    /// The current version of an id, which must be readable.
    pub fn version_of(&self, id: &str) -> Result<Option<&str>, Reason> {
        match self.of(id)? {
            Standing::Readable(version) => Ok(version.as_deref()),
            Standing::Disputed => Ok(None),
            Standing::Unreadable => Err(Reason::SourceUnreadable),
        }
    }
}

/// An array of ids and of `{ id, version }`. An item with any other field is refused: `allowed: false` could be one.
fn versioned<V: Value>(allowed: &V) -> Option<Standings> {
    let mut standings = BTreeMap::new();
    for item in allowed.items(MAX_GRANT_LIST)? {
        let names = item.field_names();
        if item.is_object() && !names.items(2)?.all(|name| name.is("id") || name.is("version")) {
            return None;
        }
        let id = if item.is_object() { item.field("id").string() } else { item.string() }?;
        let standing = Standing::Readable(version(&item.field("version"))?);
        let earlier = standings.get(&id).cloned().unwrap_or(Standing::Readable(None));
        standings.insert(id, standing.and(earlier));
    }
    Some(Standings(standings))
}

/// Text, or a whole number as databases keep it, or nothing. `None` for any other value.
pub fn version<V: Value>(value: &V) -> Option<Option<String>> {
    if value.is_nothing() {
        return Some(None);
    }
    match value.number() {
        Some(number) if number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER => {
            Some(Some((number as i64).to_string()))
        }
        _ => text(value, MAX_ID).map(Some),
    }
}
