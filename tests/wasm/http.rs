//! The exports behind the gate's HTTP handler.

use crate::{js, json, with};
use mayread::wasm::http::*;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

fn a_route() -> JsValue {
    route(&js("['X-Language']"), &js("false"), &js("['chat_id']")).unwrap()
}

fn headers(object: &str) -> JsValue {
    with(&js(&format!("new Headers({object})")), "{ names: [...it.keys()], values: it }")
}

#[wasm_bindgen_test]
fn a_request_is_keyed_on_real_headers_unless_it_names_history() {
    let judged = |object, part| {
        let request = with(&headers(object), "{ method: 'POST', url: 'u', hasBody: true, headers: it }");
        json(Ok(with(&judge_request(&request, &a_route()).unwrap(), part)))
    };
    assert_eq!(judged("{ 'X-Language': 'th' }", "JSON.parse(it.head).at(-1)"), "[null,null,'th']");
    assert_eq!(judged("{ 'X-Thread-Id': '1' }", "it.reason"), "'server_history'");
    assert_eq!(json(judge_request_body(&js("{ chat_id: 1 }"), &a_route())), "undefined");
    assert!(json(judge_request_body(&js("{ a: { sessionId: 1 } }"), &a_route())).contains("a.sessionId"));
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
    assert_eq!(json(framing_of(&js("'other'"), &js("new TextEncoder().encode('data: 1')"))), "'events'");
    let body = "{ framing: 'json', length: 9, tail: Uint8Array.of(125), records: [{ data: '{}', json: it }] }";
    assert_eq!(json(judge_body(&with(&js("{ text: 'yes' }"), body), &a_route())), "{}");
    assert_eq!(json(judge_body(&with(&js("{ error: 'busy' }"), body), &a_route())), "{'reason':'answer_error'}");
}
