//! The exports behind the gate.

use crate::{argument, js, json, pass, with};
use js_sys::{Array, Uint8Array};
use mayread::gate::permissions::Permissions;
use mayread::wasm::gate::*;
use tsify::Ts;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

const ANN: &str = "{ tenantId: 't', principalId: 'ann', attributes: '' }";
const BOB: &str = "{ tenantId: 't', principalId: 'bob', attributes: '' }";
const GENERATIONS: &str = "tenantGeneration: new Uint8Array(16), principalGeneration: new Uint8Array(16), questionGeneration: new Uint8Array(16)";

fn reply(granted: &str, denied: &str) -> Option<Ts<Permissions>> {
    Some(argument(&format!("{{ tenantId: 't', granted: {granted}, denied: {denied}, versions: [] }}")))
}

/// For a shared answer that is one byte long, has one source, and lasts from 0 to 60 s.
fn admission(id: &str, existing: JsValue) -> JsValue {
    let answer = format!(
        "{{
            snapshot: {{ ownKey: 'ann', sharedKey: 'shared', held: [{{ {GENERATIONS} }}] }},
            madeAt: 0, ttlSeconds: 60, share: 'tenant', receipt: {{ used: [['{id}', undefined]] }},
            reply: {{ tenantId: 't', granted: ['{id}'], denied: [], versions: [] }},
            nonce: new Uint8Array(8), cost: {{ ms: 1 }}, ownLength: 1, sharedLength: 1,
        }}"
    );
    admit(argument(&answer), 0.0, Some(pass(existing))).unwrap()
}

#[wasm_bindgen_test]
fn an_admitted_answer_is_released_on_a_reply_about_its_own_sources() {
    let record = with(admission("a", js("{}")), "Uint8Array.of(...it.writes[0].start, 7)");
    let found = |now, reply| {
        let snapshot = with(
            &record,
            &format!("{{ ownKey: 'bob', sharedKey: 'shared', held: [{{ {GENERATIONS}, shared: it }}] }}"),
        );
        look_up(
            pass(snapshot),
            argument("{ ttlSeconds: 60, wantsChecks: false, wantsReceipt: false }"),
            "secret",
            "t",
            "",
            now,
            reply,
        )
        .map(JsValue::from)
    };
    assert_eq!(json(found(1.0, None).unwrap()), "{'ask':['a']}");
    assert_eq!(with(found(60_000.0, None).unwrap(), "it.reason"), "expired");
    assert_eq!(with(found(1.0, reply("[]", "['a']")).unwrap(), "it.reason"), "source_unreadable");
    assert_eq!(found(1.0, reply("['b']", "[]")).unwrap_err().code, "authorizer_failed");

    let both = Array::of2(&record, &found(1.0, reply("['a']", "[]")).unwrap());
    assert_eq!(json(with(both, "[...it[0].subarray(it[1].released.start, it[1].released.end)]")), "[7]");
}

#[wasm_bindgen_test]
fn a_view_that_does_not_fit_in_the_record_is_found_through_the_directory() {
    let mut record = js("new Uint8Array()");
    for id in 1..=8 {
        let admission = admission(&id.to_string(), with(&record, "{ record: it }"));
        record =
            with(admission, "Uint8Array.of(...it.writes[0].start, ...new Uint8Array(1 + it.writes[0].kept.length))");
    }
    let writes = with(admission("a", with(&record, "{ record: it }")), "it.writes");
    let directory = Uint8Array::from(with(&writes, "it[2].start")).to_vec();
    let chosen = |reply| JsValue::from(choose_view("shared", &directory, 1.0, reply).unwrap());
    assert_eq!(json(chosen(None)), "{'ask':['a']}");
    assert_eq!(json(chosen(reply("['a']", "[]"))), json(with(&writes, "{ key: it[1].key }")));
    assert_eq!(json(chosen(reply("[]", "['a']"))), "{}");
}

#[wasm_bindgen_test]
fn keys_tell_people_apart_and_a_purge_names_their_generation() {
    let subject = "{ head: 'h', level: 'answer', topic: { place: 'p' } }";
    let scope = |who| argument(&format!("{{ identity: {who}, revisions: [], share: 'tenant' }}"));
    let key = |who, name| with(store_keys(scope(who), argument(subject), b"b", false).unwrap(), name);
    let hashed = store_keys(scope(ANN), argument(subject), &mayread::encoding::sha256(b"b"), true).unwrap();
    assert_eq!(with(hashed, "it.keys.own"), key(ANN, "it.keys.own"));
    assert_ne!(key(ANN, "it.keys.own"), key(BOB, "it.keys.own"));
    assert_eq!(key(ANN, "it.keys.shared"), key(BOB, "it.keys.shared"));
    let id = entry_id("secret", "t", &[0; 8], &key(ANN, "it.questionTags").as_string().unwrap());
    let purged = purge_keys(argument(&format!("{{ tenantId: 't', entryId: '{id}' }}")), vec!["secret".into()]);
    assert_eq!(key(BOB, "it.keys.questionGeneration"), purged.unwrap()[0]);
    assert_eq!([ANN, BOB].map(|who| is_same_reader(argument(ANN), argument(who)).unwrap()), [true, false]);
}

#[wasm_bindgen_test]
fn a_revision_is_absent_or_text() {
    assert_eq!(check_revisions(js("['1', undefined]")), Ok(()));
    assert!(check_revisions(js("['1', '']")).unwrap_err().message.starts_with("revisions.corpusRevision"));
}

#[wasm_bindgen_test]
fn a_filter_notes_what_it_allowed_and_withheld() {
    let candidates = "{ sources: [['a', undefined], ['b', '1']], count: 2, areIds: false, limit: Infinity }";
    assert_eq!(json(filter(argument(candidates), None).unwrap()), "{'ask':['a','b']}");
    let made = filter(argument(candidates), reply("['b']", "['a']")).unwrap();
    assert_eq!(json(with(made, "[it.allowed, it.receipt.used, it.receipt.withheld]")), "[[1],[['b','1']],['a']]");
}

#[wasm_bindgen_test]
fn the_state_of_an_answer_crosses_back_and_forth() {
    let state =
        JsValue::from(advance(argument("{ checkFresh: true }"), argument("{ news: [{ ids: ['a'] }] }")).unwrap());
    assert_eq!(json(with(&state, "it.due")), "['a']");
    let checked = advance(pass(state), pass(with(reply("[]", "['a']").unwrap(), "{ checked: [['a'], it] }"))).unwrap();
    assert_eq!(with(checked, "it.block"), "source_unreadable");
}
