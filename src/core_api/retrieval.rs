//! `authorizeIds`, and the decisions of `runQuery`.

use crate::filter::filter;
use crate::text::{Limit, is_blank};
use serde::Deserialize;
use tsify::Tsify;

const MAX_CANDIDATES: usize = 50;
const ID: Limit = Limit(128, "invalid_option");
const MAX_QUERY: usize = 2048;

/// What the caller's policy and catalog say of a list of ids, or what a loader or a reranker has given.
#[derive(Clone, Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Retrieval {
    pub tenant_id: String,
    pub principal_id: String,
    /// The query, when the caller is `runQuery`.
    pub query: Option<String>,
    /// How many candidates the caller gave.
    pub candidate_count: usize,
    /// For each row: the id that was granted, and the `documentId` and `tenantId` of the row or the document.
    pub rows: Vec<(String, String, String)>,
}

/// The positions of the rows that are the granted document, in the caller's tenant. None if the request is malformed.
pub fn authorize(retrieval: &Retrieval) -> Vec<usize> {
    let Retrieval { tenant_id, principal_id, query, candidate_count, rows } = retrieval;
    let is_question = |query: &String| !is_blank(query) && query.chars().count() <= MAX_QUERY;
    let is_sound =
        ID.name("", tenant_id).and(ID.name("", principal_id)).is_ok() && query.as_ref().is_none_or(is_question);
    let is_readable = |(id, document_id, tenant): &(String, String, String)| {
        ID.text("", id).ok().map(|()| id == document_id && tenant == tenant_id)
    };
    let limit = if is_sound && *candidate_count <= MAX_CANDIDATES { usize::MAX } else { 0 };
    filter(rows.iter().map(is_readable), limit).allowed
}
