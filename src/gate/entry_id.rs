//! The `entryId` that clients and logs see. A purge reads its question from it, so no record has to survive for that.
//!
//! It is the entry's random nonce, its question's tag under a mask, and a check. Mask and check come from the gate's secret,
//! the tenant and the nonce. So without the secret, an id tests no guess at a question, and no two ids can be compared.

use super::record::NONCE_BYTES;
use crate::encoding::{Fields, hex};

/// The start of the digest of a question's topic. Two questions with one tag are purged together.
pub type QuestionTag = [u8; 8];

/// The tag of a request's question, and the one that it had in record format 2, where it depended on all of the request.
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
