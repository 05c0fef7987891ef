//! The exports behind `mayread/core`.

use crate::{argument, json, with};
use mayread::wasm::core_api::*;
use wasm_bindgen_test::wasm_bindgen_test;

const SCOPE: &str =
    "{ tenantId: 't', principalId: 'u', policyRevision: 'p', corpusRevision: 'c', retrievalProfile: 'r' }";
const DIGEST_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

#[wasm_bindgen_test]
fn a_key_follows_from_the_query_and_the_scope() {
    assert_eq!(query_digest("abc").unwrap(), DIGEST_OF_ABC);
    let key = |more: &str| cache_key(argument(&format!("{{ ...{SCOPE}, {more} }}")), "abc");
    assert_eq!(key("groups: undefined"), key(""));
    assert_ne!(key("groups: []").unwrap(), key("").unwrap());
}

#[wasm_bindgen_test]
fn an_entry_is_released_with_every_source() {
    let entry = format!(
        "{{ scope: {SCOPE}, queryDigest: '{DIGEST_OF_ABC}', answer: Uint8Array.of(121), sourceIds: ['a'], expiresAt: 9 }}"
    );
    assert_eq!([0.0, 9.0].map(|now| check_entry(argument(&entry), now).is_ok()), [true, false]);
    let key = cache_key(argument(SCOPE), "abc").unwrap();
    assert_eq!([1, 0].map(|granted| is_released(argument(&entry), &key, &[granted], 0.0).unwrap()), [true, false]);
}

#[wasm_bindgen_test]
fn rows_of_another_tenant_are_left_out() {
    let retrieval = "{ tenantId: 't', principalId: 'u', candidateCount: 2, rows: [['a', 'a', 'x'], ['b', 'b', 't']] }";
    assert_eq!(authorize_rows(argument(retrieval)).unwrap(), [1]);
}

#[wasm_bindgen_test]
fn an_error_is_thrown_with_its_code_and_a_wrong_argument_leaves_the_module_usable() {
    let thrown = |scope: &str| json(with(cache_key(argument(scope), "q").unwrap_err(), "[it.name, it.code]"));
    assert_eq!(thrown(&format!("{{ ...{SCOPE}, tenantId: '' }}")), "['MayreadError','invalid_scope']");
    for wrong in ["undefined", "Symbol()", "1n", "[]", "{ tenantId: 1 }"] {
        assert_eq!(thrown(wrong), "['MayreadError','rules_failed']", "{wrong}");
    }
    assert!(cache_key(argument(SCOPE), "q").is_ok());
}
