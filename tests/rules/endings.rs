use crate::{from, route};
use mayread::ending::judge_body;
use mayread::framing::Framing;
use serde_json::{Value as Json, json};

fn judged(media_type: &str, body: impl AsRef<[u8]>, evidence: Json) -> Json {
    let has_tool = String::from_utf8_lossy(body.as_ref()).contains("\"search\"");
    let route = route(json!({"ignore": ["lifted"], "tools": has_tool.then_some(["search"])}));
    match judge_body(Framing::of(media_type), body.as_ref(), &from(evidence), &route) {
        Ok(ended) => json!(if ended.terms.private { "private" } else { "whole" }),
        Err(refusal) => json!(refusal.reason),
    }
}

/// For a body that came whole, so that it need not state its end.
fn verdict(media_type: &str, body: impl AsRef<[u8]>) -> Json {
    judged(media_type, body, json!({"isInOnePiece": true}))
}

#[test]
fn each_api_has_its_endings() {
    let cases: Vec<Json> = serde_json::from_str(include_str!("../fixtures/endings.json")).unwrap();
    assert!(!cases.is_empty());
    let wrong = cases.iter().filter_map(|case| {
        let media_type = case["type"].as_str().unwrap();
        let framed = |record: &Json| {
            let data = record.as_str().map_or(record.to_string(), String::from);
            match Framing::of(media_type) {
                Framing::Events => format!("data: {data}\n\n"),
                Framing::Lines => data + "\n",
                _ => data,
            }
        };
        let body: String = case["records"].as_array().unwrap().iter().map(framed).collect();
        let got = verdict(media_type, body);
        (got != case["verdict"]).then(|| format!("{}: {got}", case["name"]))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_stream_must_close_between_two_records() {
    let whole = |media_type, body: String| verdict(media_type, body) == "whole";
    let event = |end| whole("text/event-stream", format!("data: a{end}"));
    assert!(["\n\n", "\r\r", "\r\n\r\n", "\n\r", "\n\n\n"].into_iter().all(event));
    assert!(!["", "\n", "\r\n", "\n\na", "\n\n: ping\n"].into_iter().any(event));
    assert_eq!(["\n", "\n \n", ""].map(|end| whole("application/jsonl", format!("7{end}"))), [true, true, false]);
    assert_eq!(verdict("text/plain", "0:\"a\"\nd\n"), "unfinished");
}

#[test]
fn an_event_counts_by_its_name_and_by_all_its_lines_of_data() {
    let verdict = |rest| verdict("text/event-stream", format!("data: a\n\n{rest}\n\n"));
    assert_eq!(verdict("event: error"), "answer_error");
    assert_eq!(verdict("data: {\"error\":\ndata: \"down\"}"), "answer_error");
    assert_eq!(verdict("event: conversation_id\ndata: 1"), "server_history");
    assert_eq!(verdict("event: citation\ndata: {\"status\":404}"), "whole");
    assert_eq!(self::verdict("text/event-stream", "event: ping\ndata: 12:00\n\n"), "empty_answer");
}

#[test]
fn bytes_that_are_no_text_are_whole_as_a_file_alone() {
    for bytes in [&b"\xff"[..], b"a\0"] {
        let verdicts = ["audio/ogg", "application/pdf", "application/json", "application/octet-stream", ""];
        assert_eq!(verdicts.map(|it| verdict(it, bytes)), ["whole", "whole", "unfinished", "binary", "binary"]);
    }
    assert_eq!([verdict("application/grpc-web+json", "{}"), verdict("image/png", "")], ["binary", "empty_answer"]);
}

#[test]
fn an_id_that_ignore_lifts_keeps_its_answer_private() {
    assert_eq!(verdict("application/jsonl", "{\"lifted\":{\"chat_id\":1}}\n{}\n"), "private");
}

#[test]
fn a_decision_names_the_tool_that_ran() {
    let body = br#"{"type":"tool_call","name":"book\nleave"}"#;
    let refusal = judge_body(Framing::Json, body, &from(json!({})), &route(json!({}))).unwrap_err();
    assert!(refusal.detail.unwrap().contains("\"book?leave\""));
}

#[test]
fn a_stream_that_states_no_end_needs_other_evidence() {
    let wrote = |text| json!([{"text": text, "isStreamed": true}]);
    for (evidence, expected) in [
        (json!({}), "end_unknown"),
        (json!({"isDeclared": true}), "whole"),
        (json!({"isDeclared": true, "hungUp": true}), "aborted"),
        (json!({"isDeclared": true, "hasRunningCall": true}), "unfinished"),
        (json!({"modelTexts": wrote("Ten days")}), "whole"),
        (json!({"modelTexts": wrote("Ten days, unless")}), "end_unknown"),
    ] {
        assert_eq!(judged("text/plain", "Ten days", evidence.clone()), expected, "{evidence}");
    }
}

#[test]
fn while_a_call_in_another_context_went_badly_a_whole_text_needs_proof_of_its_end() {
    let beside = |body: &str, own: &str| {
        let own = json!([{"text": own, "isStreamed": false}]);
        judged("application/json", body, json!({"isInOnePiece": true, "hasBadCallNearby": true, "modelTexts": own}))
    };
    assert_eq!(
        [beside(r#""Ten days""#, "a rewritten question"), beside(r#"{"summary":"Ten days"}"#, "")],
        ["end_unknown"; 2]
    );
    assert_eq!([beside(r#""Ten days""#, "Ten days"), beside(r#"[{"text":"A search result"}]"#, "")], ["whole"; 2]);
}

#[test]
fn tokens_are_those_of_the_watched_calls_or_else_of_the_records_or_else_unknown() {
    let usage = |records: Json, call_usages: Json| {
        let lines = records.as_array().unwrap().iter().map(|it| format!("{it}\n")).collect::<String>();
        let (body, evidence) = (format!("\"text\"\n{lines}"), json!({"isInOnePiece": true, "callUsages": call_usages}));
        let usage = judge_body(Framing::Lines, body.as_bytes(), &from(evidence), &route(json!({}))).unwrap().usage;
        (usage.input_tokens, usage.output_tokens)
    };
    let anthropic = json!({"input_tokens": 2, "cache_read_input_tokens": 8, "output_tokens": 1});
    for records in [
        json!([{"usage": null}, {"usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}}]),
        json!([{"response": {"usage": {"input_tokens": 10, "output_tokens": 5}}}]),
        json!([{"message": {"usage": anthropic}}, {"usage": {"output_tokens": 5}}]),
        json!([{"usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 3}}]),
        json!([{"metadata": {"usage": {"inputTokens": 10, "outputTokens": 5}}}]),
        json!([{"delta": {"usage": {"billed_units": {"input_tokens": 1}, "tokens": {"input_tokens": 10, "output_tokens": 5}}}}]),
        json!([{"prompt_eval_count": 10, "eval_count": 5}]),
    ] {
        assert_eq!(usage(records.clone(), json!([])), (Some(10), Some(5)), "{records}");
    }
    assert_eq!(usage(json!([{"usage": {"prompt_tokens": -1}}]), json!([])), (None, None));
    let calls = json!([{"inputTokens": 1, "outputTokens": 2}, {"inputTokens": 3}]);
    assert_eq!(usage(json!([]), calls), (Some(4), None));
}
