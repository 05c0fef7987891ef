//! The vectors that the built package must pass too. A value of another type than a rule takes counts as refused here.

use crate::with;
use mayread::core_api::cache::CoreEntry;
use mayread::core_api::key::{Scope, query_digest};
use mayread::core_api::retrieval::{Retrieval, authorize};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

fn cases(name: &str) -> Vec<Json> {
    let all: Json = serde_json::from_str(include_str!("../fixtures/core-vectors.json")).unwrap();
    let cases = all[name].as_array().unwrap().clone();
    assert!(cases.len() >= 50);
    cases
}

fn typed<T: DeserializeOwned>(value: &Json) -> Option<T> {
    serde_json::from_value(value.clone()).ok()
}

#[test]
fn keys_match() {
    for case in cases("keys") {
        let query = case["queryHex"].as_str().map_or(typed(&case["query"]), |hex| {
            let byte = |at: usize| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap();
            String::from_utf8((0..hex.len() / 2).map(byte).collect()).ok()
        });
        let key = typed::<Scope>(&case["scope"]).zip(query).and_then(|(scope, query)| scope.key(&query).ok());
        assert_eq!(key.as_deref(), case["key"].as_str(), "{case}");
    }
}

/// The key and the entry for the arguments of `put`.
fn put(given: &Json) -> Option<(String, CoreEntry)> {
    let (query, now) = (given["query"].as_str()?, given["now"].as_f64()?);
    let derived = json!({"queryDigest": query_digest(query).ok()?, "expiresAt": now + given["ttlSeconds"].as_f64()?});
    let entry: CoreEntry = typed(&with(given, &derived))?;
    entry.check(now).ok()?;
    Some((entry.scope.key(query).ok()?, entry))
}

#[test]
fn entries_and_their_release_match() {
    for case in cases("cache") {
        let stored = put(&case["put"]);
        assert_eq!(stored.as_ref().map(|(key, _)| key.as_str()), case["key"].as_str(), "{case}");
        let Some((_, entry)) = stored else { continue };
        for get in case["gets"].as_array().unwrap() {
            let given = with(&with(&case["put"], &json!({"allowedIds": entry.source_ids})), &get["change"]);
            let answer = || {
                let granted: Vec<String> = typed(&given["allowedIds"])?;
                let granted: Vec<_> = entry.source_ids.iter().map(|id| u8::from(granted.contains(id))).collect();
                let key = typed::<Scope>(&given["scope"])?.key(given["query"].as_str()?).ok()?;
                entry
                    .is_released(&key, &granted, given["now"].as_f64()?)
                    .then(|| std::str::from_utf8(&entry.answer).unwrap())
            };
            assert_eq!(answer(), get["answer"].as_str(), "{get} of {case}");
        }
    }
}

#[test]
fn filters_match() {
    let text = |value: &Json| value.as_str().unwrap_or_default().to_string();
    let list = |value: &Json| value.as_array().cloned().unwrap_or_default();
    for case in cases("filter") {
        let (auth, candidates) = (&case["auth"], list(&case["candidateIds"]));
        let is_callers = |row: &Json| row[0] == auth["tenantId"] && row[1] == auth["principalId"];
        let grants = list(&case["policy"]).into_iter().rfind(is_callers).map_or(Vec::new(), |row| list(&row[2]));
        let mut rows: Vec<(String, String, String)> = Vec::new();
        for id in candidates.iter().filter(|id| grants.contains(id)) {
            let listed = list(&case["catalog"]).into_iter().rfind(|row| row[0] == *id).unwrap_or_default();
            let row = (text(id), text(&listed[1]["documentId"]), text(&listed[1]["tenantId"]));
            rows.extend((!rows.contains(&row)).then_some(row));
        }
        let (tenant_id, principal_id) = (text(&auth["tenantId"]), text(&auth["principalId"]));
        let retrieval = Retrieval { tenant_id, principal_id, query: None, candidate_count: candidates.len(), rows };
        let allowed: Vec<_> = authorize(&retrieval).into_iter().map(|position| &retrieval.rows[position].0).collect();
        assert_eq!(json!(allowed), case["allowed"], "{case}");
    }
}
