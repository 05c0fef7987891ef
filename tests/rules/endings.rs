use mayread::http::ending::{Body, judge_body};
use mayread::http::framing::Framing;
use mayread::http::request::Route;
use serde_json::{Value as Json, json};

fn verdict(framing: Framing, tail: &str, records: Json) -> &'static str {
    match judge_body(
        &Body { framing, length: tail.len(), tail: tail.into(), records: plain!(records) },
        &Route::new(&[], false, &["lifted".into()]),
    ) {
        Ok(whole) if whole.private => "private",
        Ok(_) => "whole",
        Err(refusal) => refusal.reason.name(),
    }
}

#[test]
fn each_api_has_its_endings() {
    let cases: Vec<Json> = serde_json::from_str(include_str!("../fixtures/endings.json")).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let record = |it: &Json| if it.is_string() { json!({"data": it}) } else { json!({"json": it}) };
        let records = case["records"].as_array().unwrap().iter().map(record).collect();
        let framing = Framing::of(case["type"].as_str().unwrap());
        assert_eq!(verdict(framing, "\n\n", records), case["verdict"], "{}", case["name"]);
    }
}

#[test]
fn a_stream_must_close_on_a_record_boundary() {
    let whole = |framing, tail| verdict(framing, tail, json!([{"json": {}}])) == "whole";
    assert!(["a\n\n", "a\r\r", "\r\n\r\n", "a\n\r"].iter().all(|tail| whole(Framing::Events, tail)));
    assert!(!["a", "a\n", "a\r\n", "\n\na"].iter().any(|tail| whole(Framing::Events, tail)));
    assert_eq!(["}\n", "}"].map(|tail| whole(Framing::Lines, tail)), [true, false]);
}

#[test]
fn an_answer_needs_content_and_no_error_event() {
    assert_eq!(verdict(Framing::Other, "", json!([])), "empty_answer");
    assert_eq!(verdict(Framing::Other, "a", json!(null)), "whole");
    assert_eq!(verdict(Framing::Json, "a", json!(null)), "unfinished");
    assert_eq!(verdict(Framing::Events, "\n\n", json!([{"event": "error", "data": ""}])), "answer_error");
}

#[test]
fn an_id_that_ignore_lifts_keeps_its_answer_private() {
    let records = json!([{"json": {"lifted": {"chat_id": "1"}}}, {"json": {}}]);
    assert_eq!(verdict(Framing::Events, "\n\n", records), "private");
}
