//! The exports behind `mayread/core`, and values that Rust cannot express.

use crate::{code, js, json};
use js_sys::{Array, Map};
use mayread::wasm::core_api::*;
use mayread::wasm::gate::{check_principal, read_receipt};
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

const SCOPE: &str = "tenantId: 't', principalId: 'u', policyRevision: 'p', corpusRevision: 'c', retrievalProfile: 'r'";
const REVOKED: &str = "(({ proxy, revoke }) => (revoke(), proxy))(Proxy.revocable([], {}))";
const TRAPS: &str = "new Proxy({}, new Proxy({}, { get: () => () => { throw 1 } }))";

fn scope(more: &str) -> JsValue {
    js(&format!("{{ {SCOPE}, {more} }}"))
}

fn warm_store(sources: &str) -> JsValue {
    let store = Map::new().into();
    put(&store, &scope(""), &js("'q'"), &js("'yes'"), &js(sources), &js("0"), &js("10")).unwrap();
    store
}

fn get(store: &JsValue, allowed: &str) -> Option<String> {
    get_authorized(store, &scope(""), &js("'q'"), &js(allowed), &js("1")).unwrap().as_string()
}

#[wasm_bindgen_test]
fn an_answer_is_released_for_a_set_or_an_array_with_every_source() {
    let store = warm_store("['a', 'b']");
    assert_eq!(get(&store, "new Set(['a', 'b'])").as_deref(), Some("yes"));
    assert_eq!(get(&store, "['b', 'a']").as_deref(), Some("yes"));
    for allowed in ["new Set(['a'])", "'ab'", "{ has: () => true }", "Object.assign(new Set(), { has: () => 1 })"] {
        assert_eq!(get(&store, allowed), None, "{allowed}");
    }
}

#[wasm_bindgen_test]
fn text_and_its_bytes_have_one_digest() {
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(query_digest(&js("'abc'")).unwrap(), digest);
    assert_eq!(query_digest(&js("new Uint8Array([0, 97, 98, 99]).subarray(1)")).unwrap(), digest);
}

#[wasm_bindgen_test]
fn an_unpaired_surrogate_is_not_taken_for_a_replacement_character() {
    assert_eq!(code(query_digest(&js(r"'\ufffd'"))), None);
    assert_eq!(code(query_digest(&js(r"'\ud800'"))).unwrap(), "invalid_query");
    assert_eq!(code(cache_key(&scope(r"principalId: '\udc00'"), &js("'q'"))).unwrap(), "invalid_scope");
    assert_eq!(get(&warm_store(r"['\ufffd']"), r"['\ud800']"), None);
}

#[wasm_bindgen_test]
fn a_getter_that_throws_is_not_an_absent_field() {
    assert_eq!(code(cache_key(&scope("get groups() { throw 1 }"), &js("'q'"))).unwrap(), "invalid_scope");
    assert_eq!(code(read_receipt(&js("{ used: ['a'], get private() { throw 1 } }"))).unwrap(), "invalid_receipt");
}

#[wasm_bindgen_test]
fn hostile_values_are_refused_and_leave_the_module_usable() {
    let store = warm_store("['a']");
    for source in [REVOKED, TRAPS, "Symbol()", "1n", "new Array(2 ** 32 - 1)", "'a'.repeat(2 ** 28)", "() => {}"] {
        let value = js(source);
        assert_eq!(code(query_digest(&value)).unwrap(), "invalid_query", "{source}");
        assert_eq!(code(cache_key(&value, &js("'q'"))).unwrap(), "invalid_scope", "{source}");
        assert_eq!(code(check_principal(&value)).unwrap(), "invalid_principal", "{source}");
        assert_eq!(Array::from(&authorize_ids(&value, &value).unwrap()).length(), 0, "{source}");
        assert_eq!(get(&value, "['a']"), None, "{source}");
        assert_eq!(get(&store, source), None, "{source}");
    }
    assert_eq!(get(&store, "['a']").as_deref(), Some("yes"));
}

#[wasm_bindgen_test]
fn a_query_plans_to_load_what_is_granted_and_keeps_nothing_else() {
    let access = js("{
        auth: { tenantId: 't', principalId: 'u' },
        catalog: new Map(['a', 'b'].map((documentId) => [documentId, { documentId, tenantId: 't' }])),
        policy: new Map([['t', new Map([['u', new Set(['a'])]])]]),
    }");
    let candidates = js("['b', 'a']");
    assert_eq!(json(authorize_ids(&candidates, &access)), "['a']");
    assert_eq!(json(plan_query(&js("''"), &candidates, &access)), "undefined");
    let plan = plan_query(&js("'q'"), &candidates, &access).unwrap();
    let documents = js("['b', 'a'].map((documentId) => ({ documentId, tenantId: 't', text: 'x' }))");
    assert_eq!(json(keep_documents(&plan, &documents)), "[{'documentId':'a','tenantId':'t','text':'x'}]");
}
