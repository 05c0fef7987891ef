//! Where a fresh answer stands, from the call to the origin until it is stored, and after that if a source comes late.
//!
//! The harness keeps one [`AnswerState`] for each answer, and [`advance`] gives the next. The state holds no list of
//! sources, so a step costs the same however many came before it. The whole receipt is judged once, at the [`End`].

use super::keys::{Level, Share};
use super::permissions::Permissions;
use super::receipt::{Receipt, Terms, graver};
use crate::error::Error;
use crate::reason::Reason;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct AnswerState {
    pub level: Level,
    pub share: Share,
    /// The options of these names.
    pub check_fresh: bool,
    pub require_receipt: bool,
    /// In shadow mode, an entry would have been sent. This answer is then compared with it, and not stored.
    pub is_shadowed: bool,

    pub phase: Phase,
    pub terms: Terms,
    /// Whether the origin has said what its sources are, even if it said that there are none.
    pub has_receipt: bool,
    /// Why the answer was given up, apart from what its receipt says.
    pub given_up: Option<Reason>,
    /// Why no further byte may leave.
    pub block: Option<Reason>,
    /// The sources that the authorizer denied in the latest step.
    pub unreadable: Vec<String>,

    /// The ids of the latest step that the authorizer has to allow before another byte leaves.
    pub due: Vec<String>,
    /// Why the answer will not be stored, once that is certain.
    pub not_stored: Option<Reason>,
    /// Whether anyone but the asker could still be offered it.
    pub may_be_shared: bool,
    /// At the end of an answer that is shadowed.
    pub receipt_matched: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The origin has yet to answer.
    #[default]
    Making,
    /// Its answer is being passed on.
    Sending,
    Ended,
    /// After the answer had ended, the origin named another source or a restriction. The stored entry lacks it, and so
    /// has to be purged.
    TakenBack,
}

/// What has happened since the last state, in the order of these fields.
#[derive(Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Step {
    pub news: Vec<News>,
    /// Ids that were due, and the authorizer's reply about them.
    pub checked: Option<(Vec<String>, Permissions)>,
    pub give_up: Option<Reason>,
    /// The answer has been blocked for this reason. In shadow mode it goes on nonetheless.
    pub blocked: Option<Reason>,
    /// The origin has answered.
    pub is_sending: bool,
    pub end: Option<End>,
}

/// What one note tells an answer that it did not know.
#[derive(Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct News {
    /// The used ids that no earlier note had.
    pub ids: Vec<String>,
    pub terms: Terms,
    /// The authorizer has just allowed the ids, for a `filter` call or a hit.
    pub is_allowed: bool,
    /// The note says what the sources are, which is what `requireReceipt` waits for.
    pub is_receipt: bool,
}

/// What is known when an answer has ended.
#[derive(Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct End {
    /// All of its sources and guards.
    pub receipt: Receipt,
    /// The terms that came with its guards.
    pub guard_terms: Vec<Terms>,
    /// The receipt of the entry that shadow mode would have sent.
    pub shadowed: Option<Receipt>,
    /// The client has hung up, which an origin may answer by closing half an answer cleanly.
    pub is_aborted: bool,
    /// A call is still running, so the answer lacks what that would have found.
    pub has_open_calls: bool,
    /// What is wrong with the answer itself.
    pub flaw: Option<Reason>,
}

pub fn advance(mut state: AnswerState, step: Step) -> Result<AnswerState, Error> {
    if matches!(state.phase, Phase::Ended | Phase::TakenBack) {
        let narrows = |News { ids, terms, .. }: &News| {
            !ids.is_empty() || terms.refusal.is_some() || (terms.private && !state.terms.private)
        };
        return Ok(if step.news.iter().any(narrows) {
            AnswerState { phase: Phase::TakenBack, ..state }
        } else {
            state
        });
    }
    state.due.clear();
    state.unreadable.clear();
    step.news.into_iter().for_each(|news| state.add(news));
    step.checked.iter().try_for_each(|(ids, reply)| state.check(ids, reply))?;
    state.given_up = step.blocked.or(state.given_up).or(step.give_up);
    if step.blocked.is_some() {
        (state.block, state.is_shadowed, state.due) = (None, false, Vec::new());
    }
    if step.is_sending {
        state.phase = Phase::Sending;
    }
    let refusal = step.end.map_or(state.terms.refusal, |end| state.end(end));
    state.not_stored = state.given_up.or(refusal).filter(|_| !state.is_shadowed);
    state.may_be_shared = state.terms.may_be_shared(state.share);
    Ok(state)
}

impl AnswerState {
    fn add(&mut self, News { ids, terms, is_allowed, is_receipt }: News) {
        // Access may change while the model runs, so before the answer leaves even ids that `filter` allowed are
        // checked. While it is being sent, an id that has just been allowed is not asked about again.
        if self.is_checked() && !(is_allowed && self.phase == Phase::Sending) {
            self.due.extend(ids);
        }
        self.has_receipt |= is_receipt;
        self.block = graver(self.block, terms.refusal.filter(|reason| self.blocks(*reason)));
        self.terms = self.terms.and(terms);
    }

    /// The fresh check: blocks an answer that is not from the cache if its reader may not read one of `ids`.
    fn check(&mut self, ids: &[String], reply: &Permissions) -> Result<(), Error> {
        let standings = reply.standings()?;
        for id in ids {
            if !standings.is_readable(id)? {
                self.block = self.block.or(Some(Reason::SourceUnreadable));
                self.unreadable.push(id.clone());
            }
        }
        Ok(())
    }

    /// Gives why the answer cannot be stored, if it cannot.
    fn end(&mut self, End { receipt, guard_terms, shadowed, is_aborted, has_open_calls, flaw }: End) -> Option<Reason> {
        self.phase = Phase::Ended;
        // Shadow mode compares the stored receipt with the fresh one. If the origin failed, there is nothing to
        // compare.
        let compared =
            shadowed.filter(|_| self.is_shadowed && self.level == Level::Answer && flaw != Some(Reason::OriginFailed));
        self.receipt_matched = compared.map(|stored| stored.matches(&receipt));
        let flaw = has_open_calls.then_some(Reason::FilterFailed).or(flaw);
        let own = graver(flaw, self.terms.refusal.or(receipt.refusal().filter(|_| self.level == Level::Answer)));
        self.terms = guard_terms.into_iter().fold(self.terms, Terms::and);
        is_aborted.then_some(Reason::Aborted).or(own).or(self.terms.refusal)
    }

    fn is_checked(&self) -> bool {
        (self.check_fresh || self.require_receipt) && !self.is_shadowed
    }

    /// Whether a refusal means that the answer's sources cannot be checked, and not just that it cannot be stored.
    fn blocks(&self, refusal: Reason) -> bool {
        match refusal {
            Reason::RulesFailed => true,
            // The answer had to be held or read for its receipt, and there was no room.
            Reason::BufferFull | Reason::InvalidReceipt => self.is_checked(),
            Reason::ReceiptMissing => self.is_checked() && self.require_receipt,
            _ => false,
        }
    }
}
