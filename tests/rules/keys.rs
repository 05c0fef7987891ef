use crate::plain::with;
use mayread::gate::keys::*;
use serde_json::{Value as Json, json};
use std::collections::HashSet;

/// The keys of a request that differs from a plain one by `change`.
fn keys(share: Share, change: Json) -> Keys {
    let base = json!({"who": {}, "attributes": "", "revisions": {}, "head": "h", "body": "b"});
    let given = with(&base, &change);
    let who = with(&json!({"tenantId": "t", "principalId": "u"}), &given["who"]);
    let text = |name: &str| given[name].as_str().unwrap();
    let question = Question { head: text("head"), body_digest: text("body").as_bytes() };
    let revisions = Revisions::parse(&plain!(given["revisions"])).unwrap();
    Principal::parse(&plain!(who)).unwrap().keys(text("attributes"), &revisions, share, &question)
}

#[test]
fn every_field_of_a_request_is_in_its_own_key() {
    let changes = [
        json!({}),
        json!({"who": {"tenantId": "x"}}),
        json!({"who": {"principalId": "x"}}),
        json!({"who": {"tenantId": "u", "principalId": "t"}}),
        json!({"who": {"groups": []}}),
        json!({"who": {"groups": ["a", "b"]}}),
        json!({"who": {"groups": ["ab"]}}),
        json!({"attributes": "{}"}),
        json!({"head": "x"}),
        json!({"body": "x"}),
        json!({"head": "hb", "body": ""}),
        json!({"revisions": {"policyRevision": "1"}}),
        json!({"revisions": {"corpusRevision": "1"}}),
        json!({"revisions": {"retrievalProfile": "1"}}),
        json!({"revisions": {"promptVersion": "1"}}),
    ];
    let own: HashSet<_> = changes.iter().map(|change| keys(Share::Principal, change.clone()).own).collect();
    assert_eq!(own.len(), changes.len());
}

#[test]
fn groups_share_with_the_same_set_and_attributes() {
    let shared = |who, attributes| keys(Share::Groups, json!({"who": who, "attributes": attributes})).shared;
    let key = shared(json!({"groups": ["a", "b"]}), "");
    assert!(key.is_some());
    assert_eq!(key, shared(json!({"principalId": "x", "groups": ["b", "a", "b"]}), ""));
    assert_ne!(key, shared(json!({"groups": ["a"]}), ""));
    assert_ne!(key, shared(json!({"groups": ["a", "b"]}), "{}"));
    assert_ne!(key, shared(json!({"tenantId": "x", "groups": ["a", "b"]}), ""));
    assert_eq!(shared(json!({}), ""), None);
}

#[test]
fn a_tenant_shares_within_itself_and_a_principal_with_nobody() {
    let shared = |who| keys(Share::Tenant, json!({"who": who})).shared.unwrap();
    assert_eq!(shared(json!({})), shared(json!({"principalId": "x", "groups": ["a"]})));
    assert_ne!(shared(json!({})), shared(json!({"tenantId": "x"})));
    assert_eq!(keys(Share::Principal, json!({"who": {"groups": ["a"]}})).shared, None);
}

#[test]
fn a_purge_names_the_generation_that_requests_read() {
    let keys = keys(Share::Tenant, json!({}));
    assert_eq!(purge_key(&plain!({"tenantId": "t"})).unwrap(), keys.tenant_generation);
    assert_eq!(purge_key(&plain!({"tenantId": "t", "principalId": "u"})).unwrap(), keys.principal_generation);
    assert_eq!(
        HashSet::from([keys.tenant_generation, keys.principal_generation, keys.own, keys.shared.unwrap()]).len(),
        4
    );
    for target in [json!({"principalId": null}), json!({"principalId": ""}), json!({"principal": "u"})] {
        assert!(purge_key(&plain!(with(&json!({"tenantId": "t"}), &target))).is_err());
    }
}

#[test]
fn attributes_are_an_object_or_absent() {
    let parses = |it| Principal::parse(&plain!({"tenantId": "t", "principalId": "u", "attributes": it})).is_ok();
    assert_eq!([json!({}), json!([]), json!(null), json!("a")].map(parses), [true, false, false, false]);
}

#[test]
fn a_fingerprint_tells_apart_whom_private_keys_do() {
    let print = |who, attributes| {
        let who = with(&json!({"tenantId": "t", "principalId": "u", "groups": ["a", "b"]}), &who);
        Principal::parse(&plain!(who)).unwrap().fingerprint(attributes)
    };
    assert_eq!(print(json!({}), ""), print(json!({"groups": ["b", "a"]}), ""));
    assert_ne!(print(json!({}), ""), print(json!({}), "{}"));
    for other in [json!({"tenantId": "x"}), json!({"principalId": "x"}), json!({"groups": ["a"]})] {
        assert_ne!(print(json!({}), ""), print(other, ""));
    }
}
