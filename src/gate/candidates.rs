//! The gate's `filter`: from search results to the readable ones and their note for the receipt.

use super::ids::Ids;
use super::receipt::{Receipt, Source};
use super::reply::{Standings, version};
use super::{MAX_ID, MAX_IDS};
use crate::error::{Error, Field};
use crate::filter::filter;
use crate::input::text;
use crate::reason::Reason;
use crate::value::Value;

const CANDIDATES: Field = Field::new("invalid_candidates", "candidates");

/// A candidate, as the caller's accessors describe it.
pub struct Row<V> {
    pub id: V,
    pub version: V,
    /// A bare id: its text is loaded after the check, so it is at the catalog's version.
    pub bare: bool,
    /// Tells the chunks of one document from a candidate that is repeated.
    pub identity: f64,
}

/// `None` for one whose id is malformed.
pub struct Candidates(Vec<Option<Candidate>>);

/// What a `filter` call gives its caller, and what it adds to the receipt.
#[derive(Debug)]
pub struct Selection {
    /// Positions of the readable candidates.
    pub allowed: Vec<usize>,
    pub note: Receipt,
}

struct Candidate {
    id: String,
    identity: f64,
    bare: bool,
    version: Option<String>,
}

/// Refuses a list before any work is done on it.
pub fn check_list<V: Value>(candidates: &V) -> Result<(), Error> {
    match candidates.length() {
        None => Err(CANDIDATES.error("must be an array")),
        Some(length) if length > MAX_IDS => {
            Err(CANDIDATES.error(&format!("has {length} items, and the limit is {MAX_IDS}")))
        }
        Some(_) => Ok(()),
    }
}

impl Candidates {
    pub fn parse<V: Value>(rows: &[Row<V>]) -> Result<Self, Error> {
        // Denied like other malformed ids, serial keys would look like a search that found nothing.
        if rows.iter().any(|row| row.id.is_numeric()) {
            return Err(CANDIDATES.error("has a number as an id. An id is a string: convert it with String(id)"));
        }
        let candidate = |row: &Row<V>| {
            Some(Candidate {
                id: text(&row.id, MAX_ID)?,
                identity: row.identity,
                bare: row.bare,
                // A malformed version is an unknown one: the answer is delivered, but not stored.
                version: version(&row.version).flatten(),
            })
        };
        Ok(Self(rows.iter().map(candidate).collect()))
    }

    /// The ids to ask about.
    pub fn ids(&self) -> Vec<String> {
        self.0.iter().flatten().map(|candidate| candidate.id.as_str()).collect::<Ids>().to_vec()
    }

    pub fn select(&self, standings: &Standings, limit: usize) -> Result<Selection, Reason> {
        self.0.iter().flatten().try_for_each(|candidate| standings.of(&candidate.id).map(|_| ()))?;
        let listed = |candidate: &Candidate| standings.version_of(&candidate.id).ok();
        let same = |a: &Candidate, b: &Candidate| a.identity == b.identity;
        let filtered = filter(&self.0, limit, same, |candidate| listed(candidate).is_some());

        let at = |position: &usize| self.0.get(*position)?.as_ref();
        let source = |candidate: &Candidate| Source {
            id: candidate.id.clone(),
            version: match candidate.bare {
                true => listed(candidate).flatten().map(String::from),
                false => candidate.version.clone(),
            },
        };
        let used = filtered.allowed.iter().filter_map(at).map(source).collect();
        let withheld = filtered.withheld.iter().filter_map(at).map(|it| it.id.clone()).collect();
        Ok(Selection {
            allowed: filtered.allowed,
            note: Receipt { used, withheld, allowed: true, ..Receipt::default() },
        })
    }
}
