//! The fresh check, which holds an answer that is not from the cache to its sources.

use super::ids::Ids;
use super::receipt::Receipt;
use super::reply::Standings;
use crate::reason::Reason;

/// The options and the moment that decide what the fresh check asks about.
pub struct Occasion {
    /// The gate's option of that name.
    pub check_fresh: bool,
    /// The handler's option of that name, which turns the check on whatever the gate's says.
    pub require_receipt: bool,
    /// In shadow mode, a hit would have been sent in place of this answer.
    pub comparing: bool,
    /// Whether the sources that were known when the origin answered have been checked.
    pub begun: bool,
}

/// The ids to put to the authorizer before a byte leaves, given the notes that have not been checked yet.
pub fn due(notes: &[Receipt], occasion: &Occasion) -> Result<Vec<String>, Reason> {
    let has = |fault| notes.iter().any(|note| note.terms.refusal == Some(fault));
    if has(Reason::RulesFailed) {
        return Err(Reason::RulesFailed);
    }
    if !(occasion.check_fresh || occasion.require_receipt) || occasion.comparing {
        return Ok(Vec::new());
    }
    // The answer had to be held or read for its receipt, and there was no room.
    if has(Reason::BufferFull) {
        return Err(Reason::BufferFull);
    }
    if has(Reason::InvalidReceipt) {
        return Err(Reason::InvalidReceipt);
    }
    if occasion.require_receipt && has(Reason::ReceiptMissing) {
        return Err(Reason::ReceiptMissing);
    }
    // The first check follows a whole generation, so it trusts no earlier one. A later check follows its note at once.
    let is_trusted = |note: &&Receipt| occasion.begun && note.allowed;
    let just_allowed: Ids = notes.iter().filter(is_trusted).flat_map(Receipt::used_ids).collect();
    let named = notes.iter().flat_map(Receipt::used_ids);
    Ok(named.filter(|id| !just_allowed.contains(id)).collect::<Ids>().to_vec())
}

/// Every id that was [`due`] must be readable.
pub fn check(ids: &[String], standings: &Standings) -> Result<(), Reason> {
    ids.iter().try_for_each(|id| standings.version_of(id).map(|_| ()))
}
