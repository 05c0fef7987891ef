//! The `entryId` that clients and logs see. A purge by entry recovers the question from the id itself, so it works even
//! after the record has left the store.
//!
//! An id is the entry's random nonce, then its question's tag XORed with a mask, then a checksum. The mask and the
//! checksum are derived from the gate's secret, the tenant and the nonce. Without the secret, nobody can use an id to
//! test a guess at a question, or tell whether two ids are for the same question.

use super::record::NONCE_BYTES;
use crate::encoding::{Fields, hex};

/// The start of the digest of a question's topic. Two questions with one tag are purged together.
pub type QuestionTag = [u8; 8];

/// Decodes two tags: the question's tag, and the tag that it had in record format 2, which depended on the whole
/// request.
pub fn read_tags(question_tags: &str) -> [QuestionTag; 2] {
    let mut tags = [QuestionTag::default(); 2];
    hex::decode_to_slice(question_tags, tags.as_flattened_mut()).map_or(Default::default(), |()| tags)
}

const CHECK_BYTES: usize = 4;

/// Makes and reads the ids of one tenant's entries, under one of a gate's secrets.
#[derive(Clone, Copy)]
pub struct EntryIds<'a> {
    pub secret: &'a str,
    pub tenant_id: &'a str,
}

impl EntryIds<'_> {
    pub fn entry_id(self, nonce: &[u8], tag: &[u8]) -> String {
        let check = self.fields(nonce).and(tag).digest();
        hex(&[nonce, &self.masked(nonce, tag), check.get(..CHECK_BYTES).unwrap_or_default()].concat())
    }

    /// `None` unless this secret made the id, for this tenant.
    pub fn question_of(self, entry_id: &str) -> Option<QuestionTag> {
        let bytes = hex::decode(entry_id).ok()?;
        let (nonce, rest) = bytes.split_at_checked(NONCE_BYTES)?;
        let tag: QuestionTag = self.masked(nonce, rest.first_chunk::<8>()?).try_into().ok()?;
        (self.entry_id(nonce, &tag) == entry_id).then_some(tag)
    }

    fn masked(self, nonce: &[u8], tag: &[u8]) -> Vec<u8> {
        tag.iter().zip(self.fields(nonce).digest()).map(|(byte, mask)| byte ^ mask).collect()
    }

    fn fields(self, nonce: &[u8]) -> Fields {
        Fields::new("entry id").and(self.secret).and(self.tenant_id).and(nonce)
    }
}
