//! The exports behind `match` and `explain`, and those of the module behind `mayread/similar`.

use crate::{js, json, with};
use mayread::wasm::http::route;
use mayread::wasm::matching::*;
use mayread::wasm_similar as similar;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

fn by_wording() -> JsValue {
    route(&js("[]"), &js("false"), &js("[]"), &js("[]"), &js("[]")).unwrap()
}

fn asked(object: &str) -> JsValue {
    let body = format!("new TextEncoder().encode(JSON.stringify({object}))");
    js(&format!("{{ url: 'https://rag.test/', contentType: 'application/json', body: {body} }}"))
}

#[wasm_bindgen_test]
fn a_question_is_composed_by_the_runtime_and_matched_by_its_wording() {
    let worded = |object| with(&matched(&asked(object), &by_wording()).unwrap(), "it.body.join()");
    assert_eq!(worded("{ q: 'Cafe\\u0301?', k: 1 }"), worded("{ k: 1, q: 'café' }"));
    assert_ne!(worded("{ q: 'cafe', k: 1 }"), worded("{ k: 1, q: 'café' }"));
}

#[wasm_bindgen_test]
fn a_near_miss_names_the_field_that_differs() {
    let facets = |object| with(&profile(&asked(object), &by_wording(), &js("[]")).unwrap(), "it.facets");
    assert_eq!(json(near_miss(&facets("{ q: 'a', k: 1 }"), &with(&facets("{ q: 'a', k: 2 }"), "[it]"))), "['body.k']");
}

#[wasm_bindgen_test]
fn an_earlier_question_is_found_in_the_index_and_judged_by_its_record() {
    let (vector, scope) = (similar::unit(&[3.0, 4.0]).unwrap(), similar::scope_of("key", &[1]));
    let id = similar::id_of(&scope, "pay", &[1]);
    assert_ne!(similar::question_key(&scope, &id), similar::pair_key(&scope, &id));
    let mut index = similar::Index::new(1000);
    index.add(&scope, &vector, &id, 2.0, 0.0);
    assert_eq!(index.search(&scope, &vector, 0.8, 3, 1.0), [id]);

    let record = similar::write_record("pay".into(), "Pay?".into(), vector.clone(), 2.0);
    assert_eq!(json(Ok(similar::read_record(&record, 1.0))), "['pay','Pay?',2]");
    let judged = |typed| similar::candidates(typed, &vector, vec![record.as_slice().into()], 0.8, 1.0);
    assert_eq!([judged("my pay"), judged("pay in 2027")], [vec![0], vec![]]);
    assert!(similar::is_comparable("pay") && !similar::is_comparable(" "));
}
