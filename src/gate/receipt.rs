//! Receipts: the permission decisions that shaped an answer.

use super::keys::Share;
use super::{MAX_ID, MAX_IDS};
use crate::error::Error;
use crate::ids::Ids;
use crate::reason::Reason;
use crate::text::{is_text, sorted_set};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// A whole receipt, or what one `filter` call, one `used` call, a header or an inner hit adds to one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Receipt {
    /// An id may occur more than once, as chunks of it may be at different versions.
    pub used: Vec<Source>,
    pub withheld: Vec<String>,
    /// What other calls allowed and denied the asker at about the same time. The answer may have been made from those
    /// calls, so a hit is held to their ids too.
    pub guards: Vec<Source>,
    pub withheld_guards: Vec<String>,
    pub terms: Terms,
}

/// A document's id, and its version where that is known.
pub type Source = (String, Option<String>);

/// What a receipt says of who may be offered its answer, and for how long. The default restricts nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Terms {
    /// `withheld` may not list all that was passed over. An absent list is unknown, not empty.
    pub withheld_unknown: bool,
    pub private: bool,
    /// Why the answer must not be stored.
    pub refusal: Option<Reason>,
    /// In seconds from the call to the origin.
    pub max_age: Option<f64>,
    /// In milliseconds, like the gate's clock.
    pub expires_at: Option<f64>,
}

/// A receipt as an origin gave it, in the shape of the `Mayread-Receipt` header. If an origin gives several, they add
/// up.
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
pub struct GivenReceipt {
    pub used: Vec<Source>,
    pub withheld: Option<Vec<String>>,
    /// Both are `true` or `false` as text, so that a value of another type can be refused here.
    pub private: Option<String>,
    pub store: Option<String>,
}

impl GivenReceipt {
    pub fn checked(self) -> Result<Receipt, Error> {
        let code = "invalid_receipt";
        let check_id = |field: &str, id: &str| {
            let problem = "must be an array of ids. An id is a string of 1 to 1024 code points, so convert a number";
            is_text(id, MAX_ID).then_some(()).ok_or_else(|| Error::new(code, field, problem))
        };
        let flag = |field: &str, flag: Option<String>| {
            flag.map(|it| it.parse::<bool>().map_err(|_| Error::new(code, field, "must be true or false"))).transpose()
        };
        for (id, version) in &self.used {
            check_id("receipt.used", id)?;
            if version.as_ref().is_some_and(|version| !is_text(version, MAX_ID)) {
                return Err(Error::new(code, "receipt.used", "has a version that is neither text nor a whole number"));
            }
        }
        self.withheld.iter().flatten().try_for_each(|id| check_id("receipt.withheld", id))?;
        let terms = Terms {
            withheld_unknown: self.withheld.is_none(),
            private: flag("receipt.private", self.private)? == Some(true),
            refusal: (flag("receipt.store", self.store)? == Some(false)).then_some(Reason::NoStore),
            ..Terms::default()
        };
        Ok(Receipt { used: self.used, withheld: self.withheld.unwrap_or_default(), terms, ..Receipt::default() })
    }
}

impl Terms {
    /// Where the two differ, the more cautious value wins.
    pub fn and(self, more: Self) -> Self {
        Self {
            withheld_unknown: self.withheld_unknown || more.withheld_unknown,
            private: self.private || more.private,
            refusal: graver(self.refusal, more.refusal),
            max_age: least(self.max_age, more.max_age),
            expires_at: least(self.expires_at, more.expires_at),
        }
    }

    pub fn may_be_shared(self, share: Share) -> bool {
        // People who share across a tenant may have any permissions. Only the withheld ids show that a reader is due a
        // fuller answer, so that list must be known.
        !(self.private || share == Share::Principal || (share == Share::Tenant && self.withheld_unknown))
    }
}

impl Receipt {
    /// Why the ids of a whole receipt cannot guard an entry.
    pub fn refusal(&self) -> Option<Reason> {
        let (own, readable) = (self.used_ids().list().len() + self.withheld.len(), self.readable_ids());
        let withheld = self.withheld.iter().chain(&self.withheld_guards);
        match () {
            // Guards alone are not enough to store an answer. A route that names no source of its own may be one that
            // writes.
            _ if self.used.is_empty() => Some(Reason::NoSources),
            _ if own > MAX_IDS => Some(Reason::ReceiptTooLarge),
            _ if readable.list().len() + withheld.clone().count() > MAX_IDS => Some(Reason::TooManyGuards),
            // An id is both used and withheld, so access changed between two `filter` calls. No reader could pass both
            // checks.
            _ => withheld.into_iter().any(|id| readable.contains(id)).then_some(Reason::ReceiptConflict),
        }
    }

    pub fn used_ids(&self) -> Ids<'_> {
        self.used.iter().map(|(id, _)| id.as_str()).collect()
    }

    /// The used ids, and then the guards.
    pub fn readable_ids(&self) -> Ids<'_> {
        self.used.iter().chain(&self.guards).map(|(id, _)| id.as_str()).collect()
    }

    /// Whether both name the same used ids and the same withheld ids, in any order.
    pub fn matches(&self, other: &Self) -> bool {
        self.used_ids().sorted() == other.used_ids().sorted()
            && sorted_set(&self.withheld) == sorted_set(&other.withheld)
    }
}

/// The one of two refusals to report: a fault in the receipt, then a failed `filter`, then the earlier.
pub fn graver(earlier: Option<Reason>, later: Option<Reason>) -> Option<Reason> {
    let gravity = |refusal| match refusal {
        Some(Reason::RulesFailed) => 4,
        Some(Reason::InvalidReceipt) => 3,
        Some(Reason::FilterFailed) => 2,
        Some(_) => 1,
        None => 0,
    };
    if gravity(later) > gravity(earlier) { later } else { earlier }
}

fn least(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    one.into_iter().chain(other).reduce(f64::min)
}
