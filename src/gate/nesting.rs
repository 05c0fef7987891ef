//! What a call means for an answer that is being made when it starts.

use crate::reason::Reason;

/// What is known of a call and of an answer that is being made at the same time.
pub struct Relation {
    /// Whether the runtime shows that the call runs for that answer. If not, it may just run beside it.
    pub tracked: bool,
    /// A request to a handler, or the use of an origin's own context, which seldom runs for another answer.
    pub mostly_apart: bool,
    pub same_gate: bool,
    /// Whether both have one [`fingerprint`](super::keys::Principal::fingerprint).
    pub same_reader: bool,
}

/// What a call's sources mean for that answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    /// The call's notes are that answer's own.
    Joins,
    /// They guard that answer's entry, but cannot block it: one request must not fail for another's source.
    Guards,
    Apart,
}

/// The error is why that answer must not be stored: its receipt cannot speak for another gate or reader.
pub fn tie(&Relation { tracked, mostly_apart, same_gate, same_reader }: &Relation) -> Result<Tie, Reason> {
    let same = same_gate && same_reader;
    match (tracked, mostly_apart) {
        (true, _) => same.then_some(Tie::Joins).ok_or(Reason::ForeignCall),
        (false, false) => same.then_some(Tie::Joins).ok_or(Reason::UntrackedCall),
        // Otherwise a server with two users at once would store nothing.
        (false, true) if !same_reader => Ok(Tie::Apart),
        (false, true) => same.then_some(Tie::Guards).ok_or(Reason::UntrackedCall),
    }
}
