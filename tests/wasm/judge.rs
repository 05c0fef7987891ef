//! The exports that judge requests and answers.

use crate::{argument, js, json, pass, with};
use mayread::question::RawQuestion;
use mayread::route::Route;
use mayread::wasm::judge::*;
use tsify::Ts;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

fn route(options: &str) -> Ts<Route> {
    prepare_route(argument(options)).unwrap()
}

fn asked(headers: &str) -> Ts<RawQuestion> {
    argument(&format!(
        "{{ request: {{ method: 'POST', url: 'https://rag.test/', hasBody: true, headers: '{headers}', query: '' }} }}"
    ))
}

fn judged(asked: Ts<RawQuestion>, options: &str, body: &str, path: &str) -> JsValue {
    with(judge_question(asked, route(options), Some(body.into()), None).unwrap(), path)
}

#[wasm_bindgen_test]
fn a_request_is_keyed_on_its_headers_unless_it_names_history() {
    let judged = |headers, body, path| json(judged(asked(headers), "{ ignore: ['X-Tab'] }", body, path));
    assert_eq!(
        judged("x-language:th\\nx-tab:2\\n", "", "JSON.parse(it.keying.subject.head).at(-1)"),
        "[null,null,'th']"
    );
    assert_eq!(judged("x-thread-id:1\\n", "", "it.refusal.reason"), "'server_history'");
    assert_eq!(judged("", r#"{"a":{"sessionId":1}}"#, "it.refusal.name"), "'a.sessionId'");
}

#[wasm_bindgen_test]
fn a_request_is_judged_as_far_as_it_is_known() {
    let scope = "{ identity: { tenantId: 't', principalId: 'ann', attributes: '' }, revisions: [], share: 'tenant' }";
    let verdict = |body| judge_question(asked(""), route("{}"), body, Some(argument(scope))).unwrap();
    assert_eq!(json(verdict(None)), "{'route':'POST /'}");
    assert_eq!(with(verdict(Some(vec![1])), "it.keying.keys.own.length"), 64);
}

#[wasm_bindgen_test]
fn a_function_is_keyed_on_its_kind_its_name_and_its_paths() {
    let head = |options| judged(argument(r#"{ name: 'wrap "ask"' }"#), options, "1", "it.keying.subject.head");
    assert_eq!(head("{}"), r#"["wrap","ask"]"#);
    assert_eq!(head("{ byWording: true, ignore: ['K'] }"), r#"["wrap wording","ask",["k"],[]]"#);
}

#[wasm_bindgen_test]
fn a_question_is_composed_and_put_in_lower_case_by_the_runtime() {
    let worded = |body| judged(asked(""), "{ byWording: true }", body, "it.keying.matched.body.join()");
    assert_eq!(worded(r#"{"q":"Cafe\u0301 \u00c9t\u00e9?","k":1}"#), worded(r#"{"k":1,"q":"café été"}"#));
    assert_ne!(worded(r#"{"q":"cafe"}"#), worded(r#"{"q":"café"}"#));
}

#[wasm_bindgen_test]
fn a_near_miss_names_the_field_that_differs() {
    let profile = |body: &str| profile(asked(""), route("{ byWording: true }"), body.as_bytes(), js("[]")).unwrap();
    let facets = serde_wasm_bindgen::from_value(with(profile(r#"{"q":"a","k":1}"#), "it.facets")).unwrap();
    let near = near_miss(facets, with(profile(r#"{"q":"a","k":2}"#), "[[0, it.facets]]")).unwrap().unwrap();
    assert_eq!(json(with(near, "it.differs")), "['body.k']");
}

#[wasm_bindgen_test]
fn a_response_is_judged_by_its_head() {
    let judged = |status: usize, part| {
        let headers = "'content-type:application/json\\ncache-control:private\\n'";
        let response = argument(&format!("{{ status: {status}, headers: {headers} }}"));
        json(with(judge_response(response, route("{}")).unwrap(), part))
    };
    assert_eq!(judged(200, "[it.framing, it.storable.terms.private]"), "['json',true]");
    assert_eq!(judged(500, "[it.storable, it.refusal.reason]"), "[null,'status']");
}

#[wasm_bindgen_test]
fn an_answer_is_judged_by_its_records_and_by_its_model_calls() {
    let reason = |body: &[u8]| {
        json(with(judge_body(argument("'json'"), body, argument("{}"), route("{}")).unwrap(), "it.reason"))
    };
    assert_eq!([reason(br#"{"text":"yes"}"#), reason(br#"{"error":"busy"}"#)], ["undefined", "'answer_error'"]);

    let ran = |tool| judge_model_event(pass("tool_ran".into()), tool, route("{ tools: ['search'] }")).unwrap();
    assert_eq!(
        [json(with(ran("search"), "it.hasStoppedWell")), json(with(ran("book"), "it.reason"))],
        ["false", "'tool_ran'"]
    );
}

#[wasm_bindgen_test]
fn a_receipt_is_read_from_a_body() {
    let line = |bytes: &[u8]| {
        json(with(read_line(argument("'lines'"), bytes, argument("'empty'")).unwrap(), "[it.isContent, it.receipt]"))
    };
    assert_eq!([line(br#"{"mayread_receipt":[1]}"#), line(b"[1]")], ["[false,'[1]']", "[true,null]"]);
    assert_eq!(json(read_records(argument("'lines'"), b"[1]").unwrap()), "['[1]']");
    assert_eq!([false, true].map(|by_event| record_ends(b"a\r\nb\r\rc\r", by_event)), [vec![3, 5, 6], vec![6]]);
}

#[wasm_bindgen_test]
fn advice_is_given_where_a_setting_would_help() {
    assert!(advise(argument("{ reason: 'tool_ran', name: 'search' }")).unwrap().unwrap().contains("\"search\""));
    assert_eq!(advise(argument("{ reason: 'expired' }")), Ok(None));
}

#[wasm_bindgen_test]
fn a_field_is_pinned() {
    let pinned = |query_names| pin_fields(br#"{"a":1}"#, query_names, r#"{"a":2}"#);
    assert_eq!(json(with(pinned(Vec::new()), "JSON.parse(new TextDecoder().decode(it))")), "{'a':2}");
    assert_eq!(pinned(vec!["A".into()]), "query_names_pin");
}
