//! Who asks, and under which revisions.

use crate::error::{Error, Field, field};
use crate::input::{Object, sorted_set};
use crate::value::Value;
use serde::Serialize;

/// The limit on scope fields and source ids, in code points.
pub const MAX_FIELD: usize = 256;

/// Who asks, and under which revisions: all of a core key but the query.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    tenant_id: String,
    principal_id: String,
    policy_revision: String,
    corpus_revision: String,
    retrieval_profile: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    share: Option<&'static str>,
}

/// All that a key is made of. A field that is `None` is left out.
#[derive(PartialEq)]
pub struct KeyFields<'a> {
    pub groups: Option<Vec<&'a str>>,
    /// Sorted by name. `groups` comes after the first.
    pub texts: [(&'static str, Option<&'a str>); 7],
}

const CODE: &str = "invalid_scope";
const TENANT: Field = field!(CODE, scope.tenantId);
const PRINCIPAL: Field = field!(CODE, scope.principalId);
const POLICY: Field = field!(CODE, scope.policyRevision);
const CORPUS: Field = field!(CODE, scope.corpusRevision);
const PROFILE: Field = field!(CODE, scope.retrievalProfile);
const PROMPT: Field = field!(CODE, scope.promptVersion);
const GROUPS: Field = field!(CODE, scope.groups);
const SHARE: Field = field!(CODE, scope.share);

impl Scope {
    pub fn parse<V: Value>(value: &V) -> Result<Self, Error> {
        let known = [TENANT, PRINCIPAL, POLICY, CORPUS, PROFILE, PROMPT, GROUPS, SHARE];
        let object = Object::parse(value, Field::new(CODE, "scope"), &known, MAX_FIELD)?;
        let groups = object.groups(GROUPS)?;
        let share = match object.get(SHARE) {
            share if share.is_undefined() => None,
            share if share.is("principal") => Some("principal"),
            share if !share.is("groups") => return Err(SHARE.error("must be 'principal' or 'groups'")),
            _ if groups.is_none() => return Err(GROUPS.error("is needed when share is 'groups'")),
            _ => Some("groups"),
        };
        Ok(Self {
            tenant_id: object.name(TENANT)?,
            principal_id: object.name(PRINCIPAL)?,
            policy_revision: object.text(POLICY)?,
            corpus_revision: object.text(CORPUS)?,
            retrieval_profile: object.text(PROFILE)?,
            prompt_version: object.optional_text(PROMPT)?,
            groups,
            share,
        })
    }

    pub fn keyed<'a>(&'a self, query_digest: &'a str) -> KeyFields<'a> {
        KeyFields {
            groups: self.groups.as_deref().map(sorted_set),
            texts: [
                ("corpus_revision", Some(&self.corpus_revision)),
                ("policy_revision", Some(&self.policy_revision)),
                ("principal_id", (self.share != Some("groups")).then_some(&self.principal_id)),
                ("prompt_version", self.prompt_version.as_deref()),
                ("query_sha256", Some(query_digest)),
                ("retrieval_profile", Some(&self.retrieval_profile)),
                ("tenant_id", Some(&self.tenant_id)),
            ],
        }
    }
}
