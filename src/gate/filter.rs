//! The gate's `filter`: from search results to the readable ones, and what that adds to the receipt.

use super::permissions::Permissions;
use super::receipt::{Receipt, Source};
use super::{MAX_ID, MAX_IDS};
use crate::error::Error;
use crate::filter::filter;
use crate::ids::Ids;
use crate::text::is_text;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// The arguments of one `filter` call.
#[derive(Clone, Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Candidates {
    /// Each distinct candidate, as the caller's accessors describe it. Chunks of one document have one id.
    pub sources: Vec<Source>,
    /// How many the caller gave.
    pub count: usize,
    /// They are bare ids, whose text is loaded after the check, and so is at the current version.
    pub are_ids: bool,
    pub limit: f64,
}

#[derive(Debug, Serialize, Tsify)]
#[serde(untagged)]
pub enum Selection {
    Ask {
        ask: Vec<String>,
    },
    /// With the positions of the readable candidates.
    Made {
        allowed: Vec<usize>,
        receipt: Receipt,
    },
}

pub fn select(candidates: &Candidates, reply: Option<&Permissions>) -> Result<Selection, Error> {
    let Candidates { sources, count, are_ids, limit } = candidates;
    if *count > MAX_IDS {
        return Err(Error::new(
            "invalid_candidates",
            "candidates",
            &format!("has {count} items, and the limit is {MAX_IDS}"),
        ));
    }
    let ids = || sources.iter().map(|(id, _)| Some(id.as_str()).filter(|id| is_text(id, MAX_ID)));
    let Some(reply) = reply else {
        let ask = ids().flatten().collect::<Ids>().to_vec();
        return Ok(if ask.is_empty() {
            Selection::Made { allowed: Vec::new(), receipt: Receipt::default() }
        } else {
            Selection::Ask { ask }
        });
    };
    let standings = reply.standings()?;
    let readable: Vec<_> =
        ids().map(|id| id.map(|id| standings.is_readable(id)).transpose()).collect::<Result<_, _>>()?;
    let filtered = filter(readable, *limit as usize);

    let at = |position: &usize| sources.get(*position);
    let as_seen = |(id, version): &Source| {
        // A malformed version is an unknown one: the answer is delivered, and not stored.
        let version =
            if *are_ids { standings.version_of(id) } else { version.as_deref().filter(|it| is_text(it, MAX_ID)) };
        (id.clone(), version.map(String::from))
    };
    let used = filtered.allowed.iter().filter_map(at).map(as_seen).collect();
    let withheld = filtered.withheld.iter().filter_map(at).map(|(id, _)| id.clone()).collect();
    Ok(Selection::Made { allowed: filtered.allowed, receipt: Receipt { used, withheld, ..Receipt::default() } })
}
