use mayread::http::request::{Route, judge_request_body};
use serde_json::{Value as Json, json};

/// The name that the decision gives.
fn found(body: Json, ignore: &[&str]) -> Option<String> {
    let ignore: Vec<_> = ignore.iter().map(|it| it.to_string()).collect();
    let detail =
        judge_request_body(body.to_string().as_bytes(), &Route::new(&[], false, &ignore, vec![])).err()?.detail?;
    Some(detail.split('"').nth(1)?.into())
}

#[test]
fn history_is_known_by_the_end_of_its_name_in_any_spelling() {
    for name in [
        "conversation",
        "Conversation-ID",
        "conv_id",
        "convoId",
        "chat_session_id",
        "PHPSESSID",
        "thread uuid",
        "chatGuid",
        "chat_uid",
        "previous_response_id",
        "prevResponseId",
        "interaction_identifier",
        "lastEventId",
    ] {
        assert_eq!(found(json!({name: "x"}), &[]).as_deref(), Some(name));
    }
    for name in ["id", "chat", "session", "response_id", "chat_id_format", "chatกid", "my_conversation", "hat_id"] {
        assert_eq!(found(json!({name: "x"}), &[]), None, "{name}");
    }
}

#[test]
fn fields_count_at_any_depth_of_objects_and_not_inside_arrays() {
    let deep = json!({"a": {"b": {}, "c": 1}, "d": {"e": {"f": 1}, "g": {"thread": {"id": 1}}}});
    assert_eq!(found(deep, &[]).unwrap(), "d.g.thread.id");
    assert_eq!(found(json!({"a": [{"chat_id": 1}], "b": {"chat_id": null}, "conversation": []}), &[]), None);
}

#[test]
fn an_ai_sdk_chat_without_its_messages_is_held_by_the_server() {
    for field in ["message", "messageId", "trigger"] {
        assert_eq!(found(json!({"id": "c", field: "x"}), &[]).unwrap(), "id");
        assert_eq!(found(json!({"id": "c", field: "x", "messages": []}), &[]), None);
        assert_eq!(found(json!({field: "x"}), &[]), None);
    }
}

#[test]
fn ignore_lifts_a_whole_path_and_what_lies_under_it() {
    let body = || json!({"Meta": {"chat_id": 1}, "metadata": {"chat_id": 1}});
    assert_eq!(found(body(), &["chat_id"]).unwrap(), "Meta.chat_id");
    assert_eq!(found(body(), &["META"]).unwrap(), "metadata.chat_id");
    assert_eq!(found(body(), &["meta", "metadata.chat_id"]), None);
}

#[test]
fn a_decision_shows_the_end_of_a_name_as_one_line() {
    let shown = found(json!({format!("{}\nchat_id", "ก".repeat(999)): 1}), &[]).unwrap();
    assert_eq!(shown, format!("{}?chat_id", "ก".repeat(64)));
}

#[test]
fn a_wrapped_value_that_hands_out_an_id_is_private() {
    let private = |json: &str| mayread::http::history::judge_value(json.as_bytes()).private;
    assert_eq!([r#"{"a":{"chatId":1}}"#, r#"[{"chatId":1}]"#].map(private), [true, false]);
}
