//! `authorizeIds`, and the decisions of `runQuery`.

use crate::access::in_tenant;
use crate::error::{Error, Field};
use crate::filter::filter;
use crate::input::{fits, is_blank, is_text, name};
use crate::value::Value;

const MAX_CANDIDATES: usize = 50;
const MAX_ID: usize = 128;
const MAX_QUERY: usize = 2048;
/// A reranker may split documents into passages, but no list of results is longer than this.
const MAX_RESULTS: usize = 2048;
const RERANK: Field = Field::new("invalid_option", "rerank");

/// The ids whose text may be loaded, and the tenant to load them from.
pub struct Authorized<V> {
    pub tenant: V,
    pub ids: Vec<V>,
}

/// `None` if any field of `access` is missing or malformed, or there are too many candidates.
pub fn authorize_ids<V: Value>(candidate_ids: &V, access: &V) -> Option<Authorized<V>> {
    let auth = access.field("auth");
    let (tenant, principal) = (auth.field("tenantId"), auth.field("principalId"));
    name(&tenant, MAX_ID)?;
    name(&principal, MAX_ID)?;
    let catalog = Some(access.field("catalog")).filter(V::is_map)?;
    let policy = Some(access.field("policy")).filter(V::is_map)?;
    let principals = Some(policy.get(&tenant)).filter(V::is_map)?;
    let grants = Some(principals.get(&principal)).filter(V::is_set)?;

    let candidates = candidate_ids.items(MAX_CANDIDATES)?;
    let mut candidates: Vec<_> = candidates.map(|id| is_text(&id, MAX_ID).then_some(id)).collect();
    let readable = |id: &V| {
        grants.has(id) == Some(true) && {
            let row = catalog.get(id);
            row.field("documentId").same(id) && in_tenant(&row, &tenant)
        }
    };
    let allowed = filter(&candidates, usize::MAX, V::same, readable).allowed;
    let ids = (allowed.into_iter()).filter_map(|position| candidates.get_mut(position)?.take()).collect();
    Some(Authorized { tenant, ids })
}

pub fn is_question<V: Value>(query: &V) -> bool {
    fits(query, MAX_QUERY) && query.string().is_some_and(|text| !is_blank(&text))
}

impl<V: Value> Authorized<V> {
    /// Keeps the documents that were authorized, as a loader or reranker may return others.
    /// Several may be passages with one id; the same one twice is kept once.
    pub fn keep(&self, documents: &V) -> Result<Vec<V>, Error> {
        let too_many = || RERANK.error(&format!("must give an array of at most {MAX_RESULTS} documents"));
        let mut documents: Vec<_> = documents.items(MAX_RESULTS).ok_or_else(too_many)?.map(Some).collect();
        let authorized = |document: &V| {
            let id = document.field("documentId");
            in_tenant(document, &self.tenant)
                && document.field("text").units().is_some()
                && self.ids.iter().any(|it| it.same(&id))
        };
        let allowed = filter(&documents, usize::MAX, V::same, authorized).allowed;
        Ok(allowed.into_iter().filter_map(|position| documents.get_mut(position)?.take()).collect())
    }
}
