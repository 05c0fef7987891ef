//! What counts as readable, and the gate's `filter`.

use crate::store::{receipt, reply, sources};
use crate::{from, with};
use mayread::gate::filter::{Candidates, Selection, select};
use mayread::gate::permissions::Permissions;
use mayread::release::Standing::{Disputed, Readable, Unreadable};
use serde_json::{Value as Json, json};

/// A reply that allows `a` and `b`, but for `change`.
fn replying(change: Json) -> Permissions {
    from(with(&json!({"tenantId": "t", "granted": ["a", "b"], "denied": [], "versions": []}), &change))
}

fn candidates(written: &[&str], are_ids: bool, limit: f64) -> Candidates {
    Candidates { sources: sources(written), count: written.len(), are_ids, limit }
}

#[test]
fn readable_means_allowed_and_listed_under_the_tenant_at_one_version() {
    let listed = json!([["a", "t", "2"]]);
    for (change, standing) in [
        (json!({}), Readable(None)),
        (json!({"denied": ["a"]}), Unreadable),
        (json!({"catalog": listed}), Readable(Some("2"))),
        (json!({"catalog": listed, "granted": [], "denied": ["a"]}), Unreadable),
        (json!({"catalog": []}), Unreadable),
        (json!({"catalog": [["a", "other", null]]}), Unreadable),
        (json!({"versions": [["a", "2"]]}), Readable(Some("2"))),
        (json!({"versions": [["a", "2"]], "catalog": [["a", "t", null]]}), Readable(Some("2"))),
        (json!({"versions": [["a", "2"]], "catalog": listed}), Readable(Some("2"))),
        (json!({"versions": [["a", "3"]], "catalog": listed}), Disputed),
        (json!({"versions": [["a", "2"], ["a", "3"]]}), Disputed),
    ] {
        assert_eq!(replying(change.clone()).standings().unwrap().of("a"), Ok(standing), "{change}");
    }
}

#[test]
fn a_reply_says_nothing_of_an_id_that_was_not_put_to_the_authorizer() {
    let reply = replying(json!({"versions": [["z", "1"]], "catalog": [["z", "t", null]]}));
    assert_eq!(reply.standings().unwrap().of("z").unwrap_err().code, "authorizer_failed");
}

#[test]
fn a_malformed_version_is_a_failure_and_not_a_denial() {
    let code = |change| replying(change).standings().err().map(|error| error.code);
    assert_eq!(code(json!({"versions": [["b", ""]]})), Some("authorizer_failed"));
    assert_eq!(code(json!({"catalog": [["b", "t", ""]]})), Some("catalog_failed"));
}

#[test]
fn a_list_has_at_most_1024_candidates() {
    let is_taken = |count| select(&candidates(&vec!["a"; count], true, 1.0), None).is_ok();
    assert_eq!([1024, 1025].map(is_taken), [true, false]);
}

#[test]
fn a_selection_stops_at_its_limit_and_records_what_it_passed_over() {
    let selected = |are_ids, limit, reply: Option<&Permissions>| {
        json!(select(&candidates(&["a", "", "b@old", "b", "c"], are_ids, limit), reply).unwrap())
    };
    assert_eq!(selected(false, 2.0, None), json!({"ask": ["a", "b", "c"]}));

    let reply = reply(&["a", "b", "c"], &["b@new"]);
    for (are_ids, limit, allowed, receipt) in [
        (false, 2.0, vec![2, 3], receipt(&["b@old", "b"], &["a"])),
        (false, f64::INFINITY, vec![2, 3], receipt(&["b@old", "b"], &["a", "c"])),
        (true, 1.0, vec![2], receipt(&["b@new"], &["a"])),
        (true, 0.0, vec![], receipt(&[], &[])),
    ] {
        assert_eq!(selected(are_ids, limit, Some(&reply)), json!(Selection::Made { allowed, receipt }));
    }
}

#[test]
fn a_reply_about_other_ids_selects_nothing() {
    let error = select(&candidates(&["a", "b"], true, 9.0), Some(&reply(&["a", "z"], &["a"]))).unwrap_err();
    assert_eq!(error.code, "authorizer_failed");
}
