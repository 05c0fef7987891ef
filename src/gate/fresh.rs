//! The fresh check, which holds an answer that is not from the cache to its sources.

use super::ids::Ids;
use super::receipt::Receipt;
use super::reply::Standings;
use crate::reason::Reason;

pub struct Occasion {
    /// The gate's option of that name.
    pub check_fresh: bool,
    /// In shadow mode, a hit would have been sent in place of this answer.
    pub comparing: bool,
}

/// The ids to put to the authorizer before a byte leaves, given the notes that have not been checked yet.
pub fn due(notes: &[Receipt], occasion: &Occasion) -> Result<Vec<String>, Reason> {
    if !occasion.check_fresh || occasion.comparing {
        return Ok(Vec::new());
    }
    if notes.iter().any(|note| note.terms.refusal == Some(Reason::InvalidReceipt)) {
        return Err(Reason::InvalidReceipt);
    }
    Ok(notes.iter().flat_map(Receipt::used_ids).collect::<Ids>().to_vec())
}

/// Every id that was [`due`] must be readable.
pub fn check(ids: &[String], standings: &Standings) -> Result<(), Reason> {
    ids.iter().try_for_each(|id| standings.version_of(id).map(|_| ()))
}
