//! What a store held for a request. None of it is trusted yet.

use super::record::{Kind, Record, StoredEntry};
use crate::encoding::Bytes;
use serde::Deserialize;
use tsify::Tsify;

pub const GENERATION_BYTES: usize = 16;

#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// The keys of the reader's own record, and of the one that they share.
    pub own_key: String,
    pub shared_key: Option<String>,
    /// One for each secret, newest first. New records are written under the newest.
    pub held: Vec<Held>,
    /// For a model's reply: the generations of the questions whose answers it is wanted for.
    #[serde(default)]
    pub outer_generations: Vec<Bytes>,
    /// Whether `former_generation` was read too. The harness skips that key until it meets an entry of an earlier
    /// format.
    #[serde(default)]
    pub has_former: bool,
}

/// The bytes under each of a request's keys, for one secret.
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Held {
    pub tenant_generation: Option<Bytes>,
    pub principal_generation: Option<Bytes>,
    pub question_generation: Option<Bytes>,
    pub former_generation: Option<Bytes>,
    #[tsify(type = "Bytes | undefined")]
    pub own: Option<Record>,
    #[tsify(type = "Bytes | undefined")]
    pub shared: Option<Record>,
}

impl Snapshot {
    /// The generations that purges wrote for the enclosing answers' questions. Suppose someone purges a bad answer. A
    /// cached model reply may be what made it bad, so the next answer must not reuse that reply. A reply therefore
    /// records these generations, and is reused only if it has them all.
    pub fn outer_purges(&self) -> impl Iterator<Item = &[u8]> {
        self.outer_generations.iter().map(|it| &it[..]).filter(|it| it.len() > GENERATION_BYTES)
    }

    pub fn is_after_outer_purges(&self, entry: &StoredEntry) -> bool {
        self.outer_purges().all(|purge| entry.generations.windows(purge.len()).any(|it| it == purge))
    }
}

impl Held {
    /// The generations that a new entry is bound to, or `None` if one is missing or damaged. A shared entry has no
    /// principal's, and so does not record who asked.
    pub fn generations(&self, shared: bool) -> Option<Vec<u8>> {
        self.with_question(&self.question_generation, shared)
    }

    /// Which of the tenant's, the principal's and the question's generation is missing or damaged, and so has to be
    /// written.
    pub fn lacking(&self) -> [bool; 3] {
        let is_whole = |generation: &Option<Bytes>| generation.as_ref().and_then(whole).is_some();
        [
            !is_whole(&self.tenant_generation),
            !is_whole(&self.principal_generation),
            of_question(&self.question_generation).is_none(),
        ]
    }

    /// Whether no purge has ended an entry. A missing generation counts as a purge, because otherwise a store that
    /// evicts a generation could undo one.
    pub fn is_current(&self, entry: &StoredEntry, shared: bool) -> bool {
        let is_bound = |generations: Option<Vec<u8>>| generations.as_deref() == Some(entry.generations);
        match entry.kind {
            Kind::Answer => return is_bound(self.generations(shared)),
            Kind::Reply => return self.generations(shared).is_some_and(|it| entry.generations.starts_with(&it)),
            Kind::Former => {}
        }
        // An entry of an earlier format did not record the question's present generation. It still notices a purge,
        // because a generation that a purge wrote is one byte longer than the others.
        let is_purged = |generation: &Option<Bytes>| generation.as_ref().is_some_and(|it| it.len() != GENERATION_BYTES);
        let is_format_1 = is_bound(self.of_asker(shared)) && !is_purged(&self.former_generation);
        !is_purged(&self.question_generation)
            && (is_format_1 || is_bound(self.with_question(&self.former_generation, shared)))
    }

    fn with_question(&self, question: &Option<Bytes>, shared: bool) -> Option<Vec<u8>> {
        Some([&self.of_asker(shared)?[..], of_question(question)?].concat())
    }

    fn of_asker(&self, shared: bool) -> Option<Vec<u8>> {
        let principal = if shared { &[] } else { whole(self.principal_generation.as_ref()?)? };
        Some([whole(self.tenant_generation.as_ref()?)?, principal].concat())
    }
}

/// How many random bytes a new generation has. A purge of a question writes one byte more. That length tells entries
/// which never recorded this generation, such as model replies, that a purge has happened.
pub fn generation_length(is_question_purge: bool) -> usize {
    GENERATION_BYTES + usize::from(is_question_purge)
}

fn of_question(generation: &Option<Bytes>) -> Option<&[u8]> {
    generation.as_deref().map(Vec::as_slice).filter(|it| it.len() >= GENERATION_BYTES)
}

fn whole(generation: &Bytes) -> Option<&[u8]> {
    (generation.len() == GENERATION_BYTES).then_some(generation)
}
