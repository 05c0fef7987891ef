//! What the vectors leave out of `mayread/core`.

use crate::{from, with};
use mayread::core_api::cache::CoreEntry;
use mayread::core_api::key::{Scope, query_digest};
use mayread::core_api::retrieval::authorize;
use mayread::encoding::{hex, sha256};
use mayread::error::Error;
use mayread::text::is_text;
use serde_json::{Value as Json, json};

fn scope(change: Json) -> Json {
    let base = json!({
        "tenantId": "t", "principalId": "u", "policyRevision": "p", "corpusRevision": "c", "retrievalProfile": "r",
    });
    with(&base, &change)
}

fn key(change: Json) -> Result<String, Error> {
    from::<Scope>(scope(change)).key("q")
}

fn entry(change: Json) -> CoreEntry {
    let base = json!({
        "scope": scope(json!({})), "queryDigest": hex(&sha256(b"q")), "answer": "yes", "sourceIds": ["a", "b"],
        "expiresAt": 10,
    });
    from(with(&base, &change))
}

/// Whether an entry that lies under the right key, with this change, is released.
fn releases(change: Json, granted: &[&str], now: f64) -> bool {
    let entry = entry(change);
    let granted: Vec<_> = entry.source_ids.iter().map(|id| u8::from(granted.contains(&id.as_str()))).collect();
    entry.is_released(&key(json!({})).unwrap(), &granted, now)
}

#[test]
fn a_key_is_the_hash_of_sorted_compact_json() {
    let groups = ["é", "\"\\\u{8}\t\n\u{c}\r\u{1}\u{1f} ", "é", "\u{1f600}", "\u{ffff}"];
    let key = key(json!({"promptVersion": "2", "groups": groups, "share": "groups"})).unwrap();
    let expected = json!({
        "corpus_revision": "c", "groups": [groups[1], "é", "\u{ffff}", "\u{1f600}"], "policy_revision": "p",
        "prompt_version": "2", "query_sha256": hex(&sha256(b"q")), "retrieval_profile": "r", "tenant_id": "t", "v": 1,
    });
    assert_eq!(key, hex(&sha256(expected.to_string().as_bytes())));
}

#[test]
fn the_principal_is_in_a_key_unless_groups_share() {
    let key = |who, share| key(json!({"principalId": who, "groups": [], "share": share})).unwrap();
    assert_ne!(key("u", "principal"), key("v", "principal"));
    assert_eq!(key("u", "groups"), key("v", "groups"));
}

#[test]
fn a_mistake_in_a_scope_names_its_field() {
    for (change, words) in [
        (json!({"share": "groups"}), "scope.groups is needed"),
        (json!({"share": "tenant", "groups": []}), "scope.share must be"),
        (json!({"groups": vec!["a"; 1025]}), "scope.groups must be an array of at most 1024"),
        (json!({"groups": [""]}), "scope.groups must be text"),
        (json!({"promptVersion": ""}), "scope.promptVersion must be text of 1 to 256"),
        (json!({"tenantId": "\u{feff}"}), "scope.tenantId must not be blank"),
        (json!({"principalId": " \n"}), "scope.principalId must not be blank"),
    ] {
        let error = key(change).unwrap_err();
        assert!(error.code == "invalid_scope" && error.message.starts_with(words), "{error:?}");
    }
}

#[test]
fn limits_count_code_points_for_text_and_bytes_for_a_query() {
    for letter in ["a", "\u{1f600}"] {
        let fits = [0, 1, 5, 6].map(|count| is_text(&letter.repeat(count), 5));
        assert_eq!(fits, [false, true, true, false]);
    }
    assert_eq!([8192, 8193].map(|count| query_digest(&"é".repeat(count)).is_ok()), [true, false]);
}

#[test]
fn an_expiry_must_be_finite_and_later() {
    let check = |now, expires_at| CoreEntry { expires_at, ..entry(json!({})) }.check(now);
    assert_eq!(check(0.0, 0.5), Ok(()));
    for (now, expires_at) in [(1.0, f64::INFINITY), (1.0, 1.0), (-1.0, 5.0), (f64::NAN, 1.0), (1.0, f64::NAN)] {
        assert_eq!(check(now, expires_at).unwrap_err().code, "invalid_time");
    }
}

#[test]
fn release_needs_every_source_and_a_time_before_expiry() {
    assert_eq!(
        [9.9, 10.0, -1.0, f64::NAN].map(|now| releases(json!({}), &["a", "b"], now)),
        [true, false, false, false]
    );
    assert!(!releases(json!({}), &["a", "z"], 0.0));
}

#[test]
fn the_key_alone_is_never_trusted() {
    for change in [
        json!({"scope": scope(json!({"tenantId": "other"}))}),
        json!({"queryDigest": hex(&sha256(b"other"))}),
        json!({"answer": ""}),
        json!({"sourceIds": []}),
        json!({"sourceIds": ["a", "a"]}),
    ] {
        assert!(!releases(change.clone(), &["a", "b"], 0.0), "{change}");
    }
}

#[test]
fn a_row_counts_if_it_is_the_granted_document_and_the_request_is_sound() {
    let rows = json!([["a", "a", "other"], ["a", "c", "t"], ["", "", "t"], ["b", "b", "t"]]);
    let base = json!({"tenantId": "t", "principalId": "u", "candidateCount": 50, "rows": rows});
    let kept = |change| authorize(&from(with(&base, &change)));
    assert_eq!(kept(json!({"query": "q".repeat(2048)})), [3]);
    for change in [json!({"query": "q".repeat(2049)}), json!({"query": " "}), json!({"candidateCount": 51})] {
        assert!(kept(change).is_empty());
    }
}
