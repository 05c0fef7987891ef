//! The exports behind the gate's HTTP handler.

use crate::{js, json, with};
use mayread::wasm::http::*;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

fn a_route() -> JsValue {
    route(&js("['X-Language']"), &js("false"), &js("['chat_id']"), &js("[]"), &JsValue::UNDEFINED).unwrap()
}

fn bytes(object: &str) -> JsValue {
    js(&format!("new TextEncoder().encode(JSON.stringify({object}))"))
}

fn headers(object: &str) -> JsValue {
    with(&js(&format!("new Headers({object})")), "{ names: [...it.keys()], values: it }")
}

#[wasm_bindgen_test]
fn a_request_is_keyed_on_real_headers_unless_it_names_history() {
    let judged = |object, part| {
        let request = with(&headers(object), "{ method: 'POST', url: 'u', hasBody: true, headers: it, query: '' }");
        json(Ok(with(&judge_request(&request, &a_route()).unwrap(), part)))
    };
    assert_eq!(judged("{ 'X-Language': 'th' }", "JSON.parse(it.head).at(-1)"), "[null,null,'th']");
    assert_eq!(judged("{ 'X-Thread-Id': '1' }", "it.reason"), "'server_history'");
    assert_eq!(json(judge_request_body(&bytes("{ chat_id: 1 }"), &a_route())), "{'isJson':true,'regenerate':false}");
    assert!(json(judge_request_body(&bytes("{ a: { sessionId: 1 } }"), &a_route())).contains("a.sessionId"));
}

#[wasm_bindgen_test]
fn a_response_is_judged_by_its_head() {
    let sent = headers("{ 'Content-Type': 'application/json', 'Cache-Control': 'private' }");
    assert_eq!(
        json(judge_head(&js("200"), &sent, &a_route())),
        "{'headers':[['content-type','application/json']],'framing':'json','terms':{'private':true}}"
    );
    assert_eq!(json(judge_head(&js("500"), &sent, &a_route())), "{'reason':'status'}");
    assert_eq!(json(announces_receipt(&js("'Digest, Mayread-Receipt'"))), "true");
    assert_eq!(json(is_outer_cache_header(&js("'cdn-cache-control'"))), "true");
}

#[wasm_bindgen_test]
fn a_body_is_judged_by_its_records() {
    let judged = |object| json(judge_body(&js("'json'"), &bytes(object), &a_route()));
    assert_eq!([judged("{ text: 'yes' }"), judged("{ error: 'busy' }")], ["{}", "{'reason':'answer_error'}"]);
    assert_eq!(json(judge_value(&bytes("{ threadId: 1 }"))), "{'private':true}");
}

#[wasm_bindgen_test]
fn a_receipt_is_read_from_a_body() {
    assert_eq!(json(receipt_follows(&js("' Follows'"))), "true");
    assert_eq!(json(framing_of(&headers("{ 'Content-Type': 'application/x-ndjson' }"))), "'lines'");
    assert_eq!(json(part_in_line(&js("'lines'"), &bytes("{ mayread_receipt: [1] }"))), "'[1]'");
    assert_eq!(json(records(&js("'lines'"), &bytes("[1]"))), "['[1]']");
}

#[wasm_bindgen_test]
fn a_field_is_pinned() {
    let pins = js("JSON.stringify({ a: 2 })");
    let pinned = pin_fields(&bytes("{ a: 1 }"), &pins).unwrap();
    assert_eq!(json(Ok(with(&pinned, "JSON.parse(new TextDecoder().decode(it))"))), "{'a':2}");
    assert_eq!(json(names_pin(&js("['A']"), &pins)), "true");
}
