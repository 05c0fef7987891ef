//! The release rule, shared by `getAuthorized` and the gate.

use crate::access::Standing;
use crate::reason::Reason;

/// A stored answer of type `A` with the receipt that guards it, over ids of type `I`.
/// The answer is a private field, so [`Entry::release`] is the one way to it.
pub struct Entry<I, A> {
    answer: A,
    expires_at: f64,
    used: Vec<(I, Option<String>)>,
    withheld: Vec<I>,
}

/// Which list of a receipt an id is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Used,
    Withheld,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Readable,
    Unreadable,
    /// Readable, but no longer at the version that the model saw.
    Changed,
}

impl<I, A> Entry<I, A> {
    /// `None` without sources, since "every source is readable" holds for an empty list.
    pub fn new(answer: A, expires_at: f64, used: Vec<(I, Option<String>)>, withheld: Vec<I>) -> Option<Self> {
        (expires_at.is_finite() && !used.is_empty()).then_some(Self { answer, expires_at, used, withheld })
    }

    /// Frees the answer if the entry is alive, every used id is readable at its recorded
    /// version, and no withheld id is readable.
    pub fn release(&self, now: f64, standing: impl Fn(&I) -> Standing) -> Result<&A, Reason> {
        alive(self.expires_at, now)?;
        for (_, role, verdict) in self.verdicts(standing) {
            match (role, verdict) {
                (Role::Used, Verdict::Readable) | (Role::Withheld, Verdict::Unreadable) => {}
                (Role::Used, Verdict::Unreadable) => return Err(Reason::SourceUnreadable),
                (Role::Used, Verdict::Changed) => return Err(Reason::SourceChanged),
                (Role::Withheld, _) => return Err(Reason::WithheldReadable),
            }
        }
        Ok(&self.answer)
    }

    /// The verdict on each id of the receipt, used ones first.
    pub fn verdicts(&self, standing: impl Fn(&I) -> Standing) -> impl Iterator<Item = (&I, Role, Verdict)> {
        let used = self.used.iter().map(|(id, version)| (id, Role::Used, Some(version)));
        let withheld = self.withheld.iter().map(|id| (id, Role::Withheld, None));
        used.chain(withheld).map(move |(id, role, recorded)| {
            let verdict = match standing(id) {
                Standing::Unreadable => Verdict::Unreadable,
                Standing::Disputed => Verdict::Changed,
                Standing::Readable(current) if recorded.is_some_and(|it| *it != current) => Verdict::Changed,
                Standing::Readable(_) => Verdict::Readable,
            };
            (id, role, verdict)
        })
    }
}

/// The instant of expiry is already too late, and a clock that gives NaN is not "before" it.
pub fn alive(expires_at: f64, now: f64) -> Result<(), Reason> {
    if !is_time(now) {
        Err(Reason::ClockFailed)
    } else if now < expires_at {
        Ok(())
    } else {
        Err(Reason::Expired)
    }
}

/// Whether a clock's reading can be trusted.
pub fn is_time(now: f64) -> bool {
    now.is_finite() && now >= 0.0
}
