use crate::{UNICODE, from, route};
use mayread::question;
use serde_json::{Value as Json, json};

/// The name that the decision gives.
fn found(body: Json, ignore: &[&str]) -> Option<String> {
    let (asked, route) = (from(json!({"name": "wrap \"ask\""})), route(json!({"ignore": ignore})));
    let verdict = question::judge(&asked, Some(body.to_string().as_bytes()), &route, None, UNICODE).unwrap();
    json!(verdict)["refusal"]["name"].as_str().map(String::from)
}

#[test]
fn history_is_known_by_a_word_of_its_name_in_any_spelling() {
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
        "chat_id_format",
    ] {
        assert_eq!(found(json!({name: "x"}), &[]).as_deref(), Some(name));
    }
    for name in ["id", "response_id", "chatกid", "hat_id"] {
        assert_eq!(found(json!({name: "x"}), &[]), None, "{name}");
    }
}

#[test]
fn a_name_with_no_id_in_it_counts_if_its_value_could_be_one() {
    let values = [json!("c-1"), json!(7), json!("two words"), json!(true)];
    assert_eq!(values.map(|value| found(json!({"my_thread": value}), &[]).is_some()), [true, true, false, false]);
}

#[test]
fn fields_count_at_any_depth_of_objects_and_not_inside_arrays() {
    let deep = json!({"a": {"b": {}, "c": 1}, "d": {"e": {"f": 1}, "g": {"thread": {"id": 1}}}});
    assert_eq!(found(deep, &[]).unwrap(), "d.g.thread.id");
    assert_eq!(found(json!({"a": [{"chat_id": 1}], "b": {"chat_id": null}, "conversation": []}), &[]), None);
}

#[test]
fn an_ai_sdk_chat_with_an_id_is_held_by_the_server() {
    for field in ["messages", "message", "messageId", "trigger"] {
        assert_eq!(found(json!({"id": "c", field: "x"}), &[]).unwrap(), "id");
        assert_eq!(found(json!({"id": "c", field: "x"}), &["id"]), None);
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
