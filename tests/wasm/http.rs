//! The exports that judge requests and answers.

use crate::{argument, js, json, pass, with};
use mayread::question::RawQuestion;
use mayread::route::Route;
use mayread::wasm::http::*;
use tsify::Ts;
use wasm_bindgen_test::wasm_bindgen_test;

fn route(options: &str) -> Ts<Route> {
    prepare_route(argument(options)).unwrap()
}

fn asked(object: &str) -> Ts<RawQuestion> {
    let body = format!("new TextEncoder().encode(JSON.stringify({object}))");
    argument(&format!("{{ url: 'https://rag.test/', contentType: 'application/json', body: {body} }}"))
}

#[wasm_bindgen_test]
fn a_request_is_keyed_on_its_headers_unless_it_names_history() {
    let judged = |headers: &str, part| {
        let request =
            format!("{{ method: 'POST', url: 'u', hasBody: true, headers: [...new Headers({headers})], query: '' }}");
        json(with(judge_request(argument(&request), route("{ ignore: ['X-Tab'] }")).unwrap(), part))
    };
    assert_eq!(judged("{ 'X-Language': 'th', 'X-Tab': '2' }", "JSON.parse(it.head).at(-1)"), "[null,null,'th']");
    assert_eq!(judged("{ 'X-Thread-Id': '1' }", "it.refusal.reason"), "'server_history'");
    assert_eq!(with(judge_question(asked("{ a: { sessionId: 1 } }"), route("{}")).unwrap(), "it.name"), "a.sessionId");
}

#[wasm_bindgen_test]
fn a_function_is_keyed_on_its_kind_its_name_and_its_paths() {
    let head = |options| function_head("wrap", "\"ask\"", route(options)).unwrap();
    assert_eq!(
        [head("{}"), head("{ byWording: true, ignore: ['K'] }")],
        [r#"["wrap","ask"]"#, r#"["wrap wording","ask",["k"],[]]"#]
    );
}

#[wasm_bindgen_test]
fn a_question_is_composed_by_the_runtime_and_matched_by_its_wording() {
    let worded =
        |object| with(judge_question(asked(object), route("{ byWording: true }")).unwrap(), "it.matched.body.join()");
    assert_eq!(worded("{ q: 'Cafe\\u0301?', k: 1 }"), worded("{ k: 1, q: 'café' }"));
    assert_ne!(worded("{ q: 'cafe', k: 1 }"), worded("{ k: 1, q: 'café' }"));
}

#[wasm_bindgen_test]
fn a_near_miss_names_the_field_that_differs() {
    let profile = |object| profile(asked(object), route("{ byWording: true }"), js("[]"), None).unwrap();
    let facets = serde_wasm_bindgen::from_value(with(profile("{ q: 'a', k: 1 }"), "it.facets")).unwrap();
    assert_eq!(near_miss(facets, with(profile("{ q: 'a', k: 2 }"), "[it.facets]")).unwrap().unwrap(), ["body.k"]);
}

#[wasm_bindgen_test]
fn a_response_is_judged_by_its_head() {
    let judged = |status: usize, part| {
        let headers = "[['content-type', 'application/json'], ['cache-control', 'private']]";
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
    let parts = |bytes: &[u8], follows| json(read_parts(argument("'lines'"), bytes, follows).unwrap());
    assert_eq!([parts(br#"{"mayread_receipt":[1]}"#, true), parts(b"[1]", true)], ["['[1]']", "[]"]);
    assert_eq!(parts(b"[1]", false), "['[1]']");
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
