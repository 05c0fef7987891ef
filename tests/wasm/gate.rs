//! The exports behind the gate.

use crate::{code, js, json, with};
use mayread::wasm::gate::*;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

const ANN: &str = "{ tenantId: 't', principalId: 'ann' }";
const BOB: &str = "{ tenantId: 't', principalId: 'bob' }";
const GENERATIONS: &str = "tenantGeneration: new Uint8Array(16), principalGeneration: new Uint8Array(16)";

fn keys_of(principal: &str) -> JsValue {
    let reader = js(&format!("{{ principal: {principal}, attributes: '' }}"));
    store_keys(&reader, &js("{}"), &js("'tenant'"), &js("{ head: 'h', body: Uint8Array.of(1), hashed: false }"))
        .unwrap()
}

fn reply(ids: &str, allowed: &str) -> JsValue {
    let asked = allowed != "undefined";
    js(&format!("{{ tenantId: 't', ids: {ids}, hasAuthorizer: {asked}, allowed: {allowed}, hasCatalog: false }}"))
}

/// The shared record of ann's answer, which is the one byte 7, has one source, and lasts from 0 to 60 s.
fn record(id: &str) -> JsValue {
    let start =
        format!("{{ snapshot: {{ keys: it, held: [{{ {GENERATIONS} }}] }}, share: 'tenant', at: 0, ttlSeconds: 60 }}");
    let (start, notes) = (with(&keys_of(ANN), &start), js(&format!("[{{ used: {{ ids: ['{id}'] }} }}]")));
    let reply = reply(&format!("['{id}']"), "undefined");
    let admission = admit(&start, &notes, &reply, &js("1"), &js("new Uint8Array(8)"), &js("0")).unwrap();
    with(&admission, "Uint8Array.of(...it.index, 7)")
}

fn offers_to_bob(record: &JsValue, now: &str) -> Result<JsValue, JsValue> {
    let both = js_sys::Array::of2(&keys_of(BOB), record);
    let snapshot = with(&both, &format!("{{ keys: it[0], held: [{{ {GENERATIONS}, shared: it[1] }}] }}"));
    inspect(&snapshot, &JsValue::UNDEFINED, &js("60"), &js(now))
}

#[wasm_bindgen_test]
fn an_admitted_answer_is_released_on_a_reply_about_its_own_sources() {
    assert_eq!(json(offers_to_bob(&record("a"), "60000")), "'expired'");
    let entries = with(&offers_to_bob(&record("a"), "1").unwrap(), "it.entries");
    let verdict = |ids, allowed| {
        let released = release(&entries, &reply(ids, allowed), &js("1"), &js("true")).unwrap();
        json(Ok(with(&released, "it.verdict.answer?.[0] ?? it.verdict")))
    };
    assert_eq!(verdict("['a']", "new Set(['a'])"), "7");
    assert_eq!(verdict("['a']", "[]"), "'source_unreadable'");
    assert_eq!(verdict("['b']", "['a', 'b']"), "'authorizer_failed'");
}

#[wasm_bindgen_test]
fn a_record_keeps_the_view_of_another_receipt() {
    let key = with(&keys_of(ANN), "it.shared");
    let merged = merge_views(&key, &record("a"), &record("b"), &js("1")).unwrap();
    assert_eq!(json(Ok(with(&merged, "it.kept.map(([start, end]) => end - start)"))), "[1]");
}

#[wasm_bindgen_test]
fn a_further_view_is_listed_and_also_kept_for_its_asker() {
    let (key, now) = (with(&keys_of(ANN), "it.shared"), js("1"));
    assert_ne!(directory_key(&key).unwrap(), key);
    let listing = list_view(&key, &record("a"), &JsValue::UNDEFINED, &now).unwrap();
    let directory = with(&listing, "it.directory");
    assert_eq!(json(directory_ids(&directory, &now)), "['a']");
    assert_eq!(choose_view(&key, &directory, &reply("['a']", "['a']"), &now).unwrap(), with(&listing, "it.view.key"));
    assert_eq!(json(choose_view(&key, &directory, &reply("['a']", "[]"), &now)), "undefined");

    let snapshot = with(&keys_of(ANN), &format!("{{ keys: it, held: [{{ {GENERATIONS} }}] }}"));
    assert_eq!(with(&as_own(&snapshot, &record("a")).unwrap(), "it.key"), with(&snapshot, "it.keys.own"));
    assert_eq!(with(&generations_of(&with(&snapshot, "it.held[0]"), &js("false")).unwrap(), "it.length"), 32);
}

#[wasm_bindgen_test]
fn keys_tell_people_apart_and_a_purge_names_their_generation() {
    let (ann, bob) = (keys_of(ANN), keys_of(BOB));
    assert_ne!(with(&ann, "it.own"), with(&bob, "it.own"));
    assert_eq!(purge_key(&js(ANN)).unwrap(), with(&ann, "it.principalGeneration"));
    assert_ne!(fingerprint(&js(ANN), &js("''")).unwrap(), fingerprint(&js(BOB), &js("''")).unwrap());
    assert_eq!(json(is_generation(&js("new Uint8Array(16)"))), "true");
    assert_eq!(json(is_generation(&js("new Uint8Array(15)"))), "false");
}

#[wasm_bindgen_test]
fn a_mistake_in_a_principal_the_revisions_or_the_candidates_has_its_code() {
    assert_eq!(code(check_principal(&js(ANN))), None);
    assert_eq!(code(check_principal(&js("{ tenantId: 't' }"))).unwrap(), "invalid_principal");
    assert_eq!(code(check_revisions(&js("{ policy: '1' }"))).unwrap(), "invalid_option");
    assert_eq!(code(check_candidates(&js("new Set()"))).unwrap(), "invalid_candidates");
    assert_eq!(code(candidate_ids(&js("[{ id: 1n, bare: true, identity: 0 }]"))).unwrap(), "invalid_candidates");
}

#[wasm_bindgen_test]
fn a_filter_notes_what_it_allowed_and_withheld() {
    let rows = js("['a', 'b'].map((id, identity) => ({ id, bare: true, identity }))");
    assert_eq!(json(view_of(&reply("['a', 'b']", "['b']"))), "'01'");
    assert_eq!(json(candidate_ids(&rows)), "['a','b']");
    assert_eq!(
        json(select_candidates(&rows, &reply("['a', 'b']", "['b']"), &js("2"))),
        "{'allowed':[1],'note':{'used':{'ids':['b']},'withheld':['a'],'allowed':true}}"
    );
}

#[wasm_bindgen_test]
fn notes_add_up_and_are_due_for_the_fresh_check() {
    let note = read_receipt(&js("{ used: [{ id: 'a', version: 7 }], withheld: ['b'] }")).unwrap();
    let notes = with(&note, "[it, it]");
    assert_eq!(json(sum_receipt(&notes)), "{'used':['a'],'withheld':['b']}");
    assert_eq!(json(receipts_match(&notes, &note)), "true");
    assert_eq!(
        json(due_sources(&notes, &js("{ checkFresh: true, requireReceipt: false, comparing: false, begun: true }"))),
        "['a']"
    );
    assert_eq!(json(check_fresh(&js("['a']"), &reply("['a']", "['a']"))), "undefined");
    assert_eq!(json(check_fresh(&js("['a']"), &reply("['a']", "[]"))), "'source_unreadable'");
}

#[wasm_bindgen_test]
fn a_source_that_is_named_after_the_end_gives_a_record_with_no_entry() {
    let (key, notes) = (with(&keys_of(ANN), "it.shared"), js("[{ used: { ids: ['a'] } }]"));
    assert_eq!(json(retraction(&key, &notes, &with(&notes, "it[0]"))), "undefined");
    let record = retraction(&key, &notes, &js("{ used: { ids: ['b'] } }")).unwrap();
    assert_eq!(json(offers_to_bob(&record, "1")), "'no_entry'");
}

#[wasm_bindgen_test]
fn terms_decide_who_may_have_an_answer() {
    assert_eq!(json(audience(&js("{ private: true }"), &js("'tenant'"))), "'asker'");
    assert_eq!(json(forbids_storing(&js("{ aborted: true, openCalls: false, ended: true }"))), "'aborted'");
    assert_eq!(
        json(tie(&js("{ tracked: true, mostlyApart: false, sameGate: true, sameReader: false }"))),
        "'foreign_call'"
    );
}
