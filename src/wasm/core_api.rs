//! Exports behind `mayread/core`. A parameter of type `unknown` is a caller's own value, which the rule parses.

use super::cross::ToJs;
use super::js::Js;
use crate::core_api::cache::{self, STORE};
use crate::core_api::key::{self, Keyed};
use crate::core_api::retrieval::{self, Authorized};
use crate::value::Value;

export! {
    fn query_digest as queryDigest(query: "unknown") -> "string" {
        key::query_digest(&query)?
    }

    fn cache_key as cacheKey(scope: "unknown", query: "unknown") -> "string" {
        Keyed::parse(&scope, &query)?.key
    }

    fn put as put(
        store: "unknown",
        scope: "unknown",
        query: "unknown",
        answer: "unknown",
        source_ids: "unknown",
        now: "unknown",
        ttl_seconds: "unknown"
    ) -> "string" {
        if !store.is_map() {
            return Err(STORE.error("must be a Map"));
        }
        let new = cache::new_entry(&scope, &query, &answer, &source_ids, &now, &ttl_seconds)?;
        // The scope and the list are copies, so the caller cannot change a stored entry by accident.
        let entry = Js::object(&[
            ("scope", Js::serialized(&new.keyed.scope)),
            ("queryDigest", new.keyed.query_digest.to_js()),
            ("answer", answer),
            ("sourceIds", new.source_ids.to_js()),
            ("expiresAt", new.expires_at.to_js()),
        ]);
        let key = new.keyed.key.to_js();
        store.set(key, entry).then_some(key).ok_or_else(|| STORE.error("refused the entry"))?
    }

    fn get_authorized as getAuthorized(
        store: "unknown",
        scope: "unknown",
        query: "unknown",
        allowed_ids: "unknown",
        now: "unknown"
    ) -> "string | null" {
        cache::get_authorized(&store, &scope, &query, &allowed_ids, &now).unwrap_or(Js::NULL)
    }

    fn authorize_ids as authorizeIds(candidate_ids: "unknown", access: "unknown") -> "string[]" {
        retrieval::authorize_ids(&candidate_ids, &access).map(|it| it.ids).unwrap_or_default()
    }

    /// What `runQuery` may load, or `undefined` for nothing.
    fn plan_query as planQuery(query: "unknown", candidate_ids: "unknown", access: "unknown") -> "Authorized | undefined" {
        retrieval::is_question(&query).then(|| retrieval::authorize_ids(&candidate_ids, &access)).flatten()
    }

    fn keep_documents as keepDocuments(plan: "Authorized", documents: "unknown") -> "unknown[]" {
        plan.read::<Authorized<Js>>()?.keep(&documents)?
    }
}
