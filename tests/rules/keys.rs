use crate::{UNICODE, from, with};
use mayread::gate::entry_id::{EntryIds, read_tags};
use mayread::gate::keys::*;
use serde_json::{Value as Json, json};
use std::collections::HashSet;

/// A plain request, but for `change`. It has the fields of an [`Identity`], a [`KeyScope`] and a [`Subject`].
fn request(share: &str, change: Json) -> Json {
    let base = json!({
        "tenantId": "t", "principalId": "u", "attributes": "",
        "head": "h", "body": "b", "level": "answer", "revisions": [null, null, null, null], "share": share,
        "topic": {"place": "p"},
    });
    with(&base, &change)
}

fn request_keys(request: Json) -> RequestKeys {
    let digest = mayread::encoding::sha256(request["body"].as_str().unwrap().as_bytes());
    from::<KeyScope>(with(&request, &json!({"identity": request}))).keys(&from(request), &digest, UNICODE).unwrap()
}

fn keys(share: &str, change: Json) -> Keys {
    request_keys(request(share, change)).keys
}

#[test]
fn every_field_of_a_request_is_in_its_own_key() {
    let changes = [
        json!({}),
        json!({"tenantId": "x"}),
        json!({"principalId": "x"}),
        json!({"tenantId": "u", "principalId": "t"}),
        json!({"groups": []}),
        json!({"groups": ["a", "b"]}),
        json!({"groups": ["ab"]}),
        json!({"attributes": "{}"}),
        json!({"head": "x"}),
        json!({"body": "x"}),
        json!({"head": "hb", "body": ""}),
        json!({"revisions": ["1", null, null, null]}),
        json!({"revisions": [null, "1", null, null]}),
        json!({"revisions": [null, null, "1", null]}),
        json!({"revisions": [null, null, null, "1"]}),
    ];
    let own: HashSet<_> = changes.iter().map(|change| keys("principal", change.clone()).own).collect();
    assert_eq!(own.len(), changes.len());
}

#[test]
fn groups_share_with_the_same_set_and_attributes() {
    let shared = |change| keys("groups", change).shared;
    let key = shared(json!({"groups": ["a", "b"]}));
    assert!(key.is_some());
    assert_eq!(key, shared(json!({"principalId": "x", "groups": ["b", "a", "b"]})));
    assert_ne!(key, shared(json!({"groups": ["a"]})));
    assert_ne!(key, shared(json!({"groups": ["a", "b"], "attributes": "{}"})));
    assert_ne!(key, shared(json!({"groups": ["a", "b"], "tenantId": "x"})));
    assert_eq!(shared(json!({})), None);
}

#[test]
fn a_tenant_shares_within_itself_and_its_attributes_and_a_principal_with_nobody() {
    let shared = |change| keys("tenant", change).shared.unwrap();
    assert_eq!(shared(json!({})), shared(json!({"principalId": "x", "groups": ["a"], "attributes": "{}"})));
    assert_ne!(shared(json!({})), shared(json!({"tenantId": "x"})));
    assert_ne!(shared(json!({})), shared(json!({"attributes": r#"{"plan":"free"}"#})));
    assert_eq!(keys("principal", json!({"groups": ["a"]})).shared, None);
}

/// The key of answers that a purge of the tenant `t` replaces, or its error's code.
fn purged(more: Json) -> Result<String, &'static str> {
    purge_keys(&from(with(&json!({"tenantId": "t"}), &more)), &["newer".into(), "secret".into()])
        .map(|keys| keys[0].clone())
        .map_err(|it| it.code)
}

fn entry_id(secret: &str, nonce: u8) -> String {
    let [tag, _] = read_tags(&request_keys(request("tenant", json!({}))).question_tags);
    EntryIds { secret, tenant_id: "t" }.entry_id(&[nonce; 8], &tag)
}

#[test]
fn a_purge_names_the_generation_that_requests_read() {
    let Keys { tenant_generation, principal_generation, question_generation, own, shared } = keys("tenant", json!({}));
    assert_eq!(purged(json!({})).unwrap(), tenant_generation);
    assert_eq!(purged(json!({"principalId": "u"})).unwrap(), principal_generation);
    assert_eq!(purged(json!({"entryId": entry_id("secret", 1)})).unwrap(), question_generation);
    assert_eq!(
        HashSet::from([tenant_generation, principal_generation, question_generation, own, shared.unwrap()]).len(),
        5
    );
    assert!(purged(json!({"principalId": ""})).is_err() && purged(json!({"tenantId": " "})).is_err());
}

#[test]
fn an_id_that_is_changed_or_of_another_tenant_or_secret_purges_nothing() {
    let id = entry_id("secret", 1);
    let changed =
        (0..id.len()).map(|at| [&id[..at], if &id[at..=at] == "0" { "1" } else { "0" }, &id[at + 1..]].concat());
    for other in changed.chain([entry_id("other", 1), id[..16].into(), format!("{id}00"), id.to_uppercase(), "".into()])
    {
        assert_eq!(purged(json!({"entryId": other})), Err("unknown_entry"));
    }
    assert_eq!(purged(json!({"entryId": id, "tenantId": "other"})), Err("unknown_entry"));
    assert_eq!(purged(json!({"entryId": id, "principalId": "u"})), Err("invalid_option"));
}

#[test]
fn ids_of_one_question_have_no_part_in_common() {
    let parts: HashSet<_> = (0..=255).map(|nonce| entry_id("secret", nonce)[16..24].to_string()).collect();
    assert_eq!(parts.len(), 256);
}

#[test]
fn readers_differ_if_their_private_keys_do() {
    let reader = |change| {
        let who = with(&request("tenant", json!({"groups": ["a", "b"]})), &change);
        from::<Identity>(who)
    };
    assert!(reader(json!({})).is_same(&reader(json!({"groups": ["b", "a"]}))));
    for other in
        [json!({"tenantId": "x"}), json!({"principalId": "x"}), json!({"groups": ["a"]}), json!({"attributes": "{}"})]
    {
        assert!(!reader(json!({})).is_same(&reader(other)));
    }
}
