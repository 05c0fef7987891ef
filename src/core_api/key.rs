//! `queryDigest` and `cacheKey`.

use crate::encoding::{hex, sha256};
use crate::error::Error;
use crate::json::write::{array, quote};
use crate::text::{Limit, sorted_set};
use serde::Deserialize;
use tsify::Tsify;

/// The limit on scope fields and source ids, in code points.
pub const MAX_FIELD: usize = 256;
const MAX_QUERY_BYTES: usize = 16_384;

/// Who asks, and under which revisions. Together with the query, this makes a key of `mayread/core`.
#[derive(Clone, Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub tenant_id: String,
    pub principal_id: String,
    pub policy_revision: String,
    pub corpus_revision: String,
    pub retrieval_profile: String,
    pub prompt_version: Option<String>,
    pub groups: Option<Vec<String>>,
    pub share: Option<String>,
}

/// The SHA-256 of the query's exact bytes. Normalising it would be a guess that two questions mean the same.
pub fn query_digest(query: &str) -> Result<String, Error> {
    if !(1..=MAX_QUERY_BYTES).contains(&query.len()) {
        let problem = format!("must be a string or Uint8Array of 1 to {MAX_QUERY_BYTES} bytes of valid UTF-8");
        return Err(Error::new("invalid_query", "query", &problem));
    }
    Ok(hex(&sha256(query.as_bytes())))
}

impl Scope {
    pub fn key(&self, query: &str) -> Result<String, Error> {
        self.check()?;
        Ok(self.key_of_digest(&query_digest(query)?))
    }

    pub(super) fn key_of_digest(&self, query_digest: &str) -> String {
        hex(&sha256(&self.json(query_digest)))
    }

    pub fn check(&self) -> Result<(), Error> {
        let limit @ Limit(_, code) = Limit(MAX_FIELD, "invalid_scope");
        limit.groups("scope.groups", &self.groups)?;
        match (self.share.as_deref(), &self.groups) {
            (None | Some("principal"), _) | (Some("groups"), Some(_)) => {}
            (Some("groups"), None) => return Err(Error::new(code, "scope.groups", "is needed when share is 'groups'")),
            _ => return Err(Error::new(code, "scope.share", "must be 'principal' or 'groups'")),
        }
        limit.name("scope.tenantId", &self.tenant_id)?;
        limit.name("scope.principalId", &self.principal_id)?;
        limit.text("scope.policyRevision", &self.policy_revision)?;
        limit.text("scope.corpusRevision", &self.corpus_revision)?;
        limit.text("scope.retrievalProfile", &self.retrieval_profile)?;
        limit.optional("scope.promptVersion", &self.prompt_version)
    }

    /// What a key is the hash of: compact JSON with sorted keys, which any language can write.
    fn json(&self, query_digest: &str) -> Vec<u8> {
        let mut json = Vec::with_capacity(512);
        json.extend(b"{\"corpus_revision\":");
        quote(&mut json, &self.corpus_revision);
        if let Some(groups) = &self.groups {
            json.extend(b",\"groups\":");
            array(&mut json, sorted_set(groups), quote);
        }
        let members = [
            (",\"policy_revision\":", Some(self.policy_revision.as_str())),
            (",\"principal_id\":", (self.share.as_deref() != Some("groups")).then_some(&self.principal_id)),
            (",\"prompt_version\":", self.prompt_version.as_deref()),
            (",\"query_sha256\":", Some(query_digest)),
            (",\"retrieval_profile\":", Some(&self.retrieval_profile)),
            (",\"tenant_id\":", Some(&self.tenant_id)),
        ];
        for (name, value) in members.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            json.extend(name.as_bytes());
            quote(&mut json, value);
        }
        json.extend(b",\"v\":1}");
        json
    }
}
