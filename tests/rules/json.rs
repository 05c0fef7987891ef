use mayread::json::{Json, Node, spelt_like};
use serde_json::Value;

fn value(node: Node) -> Value {
    match node.text() {
        Some(text) => text.into(),
        None if node.is_object() => node.members().map(|(name, it)| (name, value(it))).collect(),
        None if node.is_array() => node.items().map(value).collect(),
        None => serde_json::from_str(node.raw()).unwrap(),
    }
}

#[test]
fn every_small_change_to_a_text_is_read_as_serde_json_reads_it() {
    let text = r#" {"a":[1,-0.5e+1,true,false,null,{},[]],"long enough for a block\u0041\b\f\n\r\t\"\\\/":{"":"é"}} "#;
    let mut accepted = 0;
    for (at, own) in text.char_indices() {
        for other in ["", "\"", "\\", ",", ":", "[", "]", "{", "}", "0", "-", ".", "e", " ", "\n", "\u{1}", "x"] {
            for rest in [at, at + own.len_utf8()] {
                let changed = [&text[..at], other, &text[rest..]].concat();
                let json = Json::parse(&changed);
                let read = (!json.root().is_absent()).then(|| value(json.root()));
                assert_eq!(read, serde_json::from_str(&changed).ok(), "{changed}");
                accepted += usize::from(read.is_some());
            }
        }
    }
    assert!(accepted > 500);
}

#[test]
fn depth_and_unpaired_surrogates_are_no_obstacle() {
    assert!(Json::parse(&["[".repeat(1_000_000), "]".repeat(1_000_000)].concat()).root().is_array());
    assert_eq!(Json::parse(r#""\ud83c\udf34\ud83c""#).root().word(), "🌴\u{fffd}");
}

#[test]
fn a_field_is_found_in_any_spelling_and_the_last_one_counts() {
    assert_eq!(Json::parse(r#"{"stop_reason":1,"Stop-Reason":2}"#).root().field("stop_reason").raw(), "2");
    assert!(spelt_like("stopReason", "stop_reason") && !spelt_like("stop reason", "stop_reason"));
}
