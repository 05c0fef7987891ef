//! The release rule, shared by `getAuthorized` and the gate.

use crate::reason::Reason;
use serde::Serialize;
use tsify::Tsify;

/// Whether a reader may read a document now, and at which version.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing<'a> {
    Unreadable,
    /// With its current version, if the catalog or the authorizer keeps one.
    Readable(Option<&'a str>),
    /// Readable, but the catalog and the authorizer give different versions, so no copy is known to be current.
    Disputed,
}

/// A stored answer, or the place of one, with the receipt that guards it.
/// The answer is a private field, so [`Entry::release`] is the one way to it.
pub struct Entry<'a, A> {
    answer: A,
    expires_at: f64,
    used: Vec<(&'a str, Option<&'a str>)>,
    withheld: Vec<&'a str>,
}

/// Which list of a receipt an id is in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Used,
    Withheld,
    /// Checked like a used id, though the model is not known to have seen it.
    Guard,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Readable,
    Unreadable,
    /// Readable, but no longer at the version that the model saw.
    Changed,
}

/// Gives the standing of each id of a receipt.
pub type StandingOf<'a> = dyn Fn(&str) -> Standing<'a> + 'a;

impl Standing<'_> {
    /// What follows if both are said of one document.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreadable, _) | (_, Self::Unreadable) => Self::Unreadable,
            (Self::Readable(None), standing) | (standing, Self::Readable(None)) => standing,
            (one, other) if one == other => one,
            _ => Self::Disputed,
        }
    }
}

impl<'a, A: Clone> Entry<'a, A> {
    /// `None` for an entry with no used ids. "Every source is readable" is true of an empty list, so such an entry
    /// would be released to anyone.
    pub fn new(
        answer: A,
        expires_at: f64,
        used: Vec<(&'a str, Option<&'a str>)>,
        withheld: Vec<&'a str>,
    ) -> Option<Self> {
        (expires_at.is_finite() && !used.is_empty()).then_some(Self { answer, expires_at, used, withheld })
    }

    /// A model's reply needs no source: its reader has just sent the very prompt that it answers.
    pub fn of_reply(answer: A, expires_at: f64) -> Option<Self> {
        expires_at.is_finite().then_some(Self { answer, expires_at, used: Vec::new(), withheld: Vec::new() })
    }

    /// Frees the answer if the entry is alive, every used id is readable at its recorded
    /// version, and no withheld id is readable.
    pub fn release(&self, now: f64, standing: &StandingOf) -> Result<A, Reason> {
        alive(self.expires_at, now)?;
        for (_, role, verdict) in self.verdicts(standing) {
            match (role, verdict) {
                (Role::Withheld, Verdict::Unreadable) => {}
                (Role::Withheld, _) => return Err(Reason::WithheldReadable),
                (_, Verdict::Readable) => {}
                (_, Verdict::Unreadable) => return Err(Reason::SourceUnreadable),
                (_, Verdict::Changed) => return Err(Reason::SourceChanged),
            }
        }
        Ok(self.answer.clone())
    }

    /// The verdict on each id of the receipt, used ones first.
    pub fn verdicts(&self, standing: &StandingOf) -> impl Iterator<Item = (&'a str, Role, Verdict)> {
        let used = self.used.iter().map(|(id, version)| (*id, Role::Used, Some(*version)));
        let withheld = self.withheld.iter().map(|id| (*id, Role::Withheld, None));
        used.chain(withheld).map(move |(id, role, recorded)| {
            let verdict = match standing(id) {
                Standing::Unreadable => Verdict::Unreadable,
                Standing::Disputed => Verdict::Changed,
                Standing::Readable(current) if recorded.is_some_and(|it| it != current) => Verdict::Changed,
                Standing::Readable(_) => Verdict::Readable,
            };
            (id, role, verdict)
        })
    }
}

/// Whether an entry is still alive. It has expired at the very instant `expires_at`, and an invalid `now` is refused.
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
