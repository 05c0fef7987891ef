//! The state of a fresh answer.

use crate::store::reply;
use crate::{from, with};
use mayread::gate::answer::{AnswerState, Phase, Step, advance};
use mayread::gate::receipt::{GivenReceipt, Terms};
use mayread::reason::Reason::{self, *};
use serde_json::{Value as Json, json};

/// The state after these steps, for a gate with the default options but for `options`.
fn after(options: Json, steps: Json) -> AnswerState {
    let start = from(with(&json!({"checkFresh": true}), &options));
    from::<Vec<Step>>(steps).into_iter().fold(start, |state, step| advance(state, step).unwrap())
}

fn told(news: Json) -> AnswerState {
    after(json!({}), json!([{"news": news}]))
}

fn ended(end: Json) -> AnswerState {
    after(json!({}), json!([{"end": end}]))
}

fn sources(ids: &[&str]) -> Json {
    ids.iter().map(|id| json!([id, null])).collect()
}

fn terms(terms: Json) -> Json {
    json!({"terms": terms})
}

fn refusing(reason: Reason) -> Json {
    terms(json!({"refusal": reason}))
}

#[test]
fn terms_add_up_and_the_more_cautious_value_wins() {
    let given = |receipt| json!({"terms": from::<GivenReceipt>(receipt).checked().unwrap().terms});
    let open = given(json!({"used": [["a", null]], "withheld": ["b"], "private": "false", "store": "true"}));
    let cautious = given(json!({"used": [["c", "7"]], "private": "true", "store": "false"}));
    let strict = Terms { withheld_unknown: true, private: true, refusal: Some(NoStore), ..Terms::default() };
    assert_eq!(told(json!([open, open])).terms, Terms::default());
    assert_eq!(told(json!([open, cautious, open])).terms, strict);
}

#[test]
fn the_shortest_life_wins() {
    let lives = [json!({"maxAge": 9, "expiresAt": 1}), json!({"maxAge": 3, "expiresAt": 7}), json!({})];
    let sum = told(json!(lives.map(terms))).terms;
    assert_eq!((sum.max_age, sum.expires_at), (Some(3.0), Some(1.0)));
}

#[test]
fn the_gravest_refusal_is_reported_and_among_equals_the_earliest() {
    let reported = |reasons: &[Reason]| told(reasons.iter().copied().map(refusing).collect()).not_stored;
    assert_eq!(reported(&[NoStore, Status]), Some(NoStore));
    assert_eq!(reported(&[NoStore, FilterFailed, Status]), Some(FilterFailed));
    assert_eq!(reported(&[FilterFailed, InvalidReceipt, FilterFailed]), Some(InvalidReceipt));
    assert_eq!(reported(&[InvalidReceipt, RulesFailed]), Some(RulesFailed));
}

#[test]
fn a_malformed_receipt_blocks_and_names_its_field() {
    for (given, field) in [
        (json!({"used": [["a", null], ["", null]]}), "receipt.used "),
        (json!({"used": [["a".repeat(1025), null]]}), "receipt.used "),
        (json!({"used": [["a", ""]]}), "receipt.used "),
        (json!({"used": [], "withheld": ["a\0"]}), "receipt.withheld "),
    ] {
        assert!(from::<GivenReceipt>(given).checked().unwrap_err().message.starts_with(field));
    }
    let state = told(json!([refusing(InvalidReceipt)]));
    assert_eq!((state.block, state.not_stored), (Some(InvalidReceipt), Some(InvalidReceipt)));
}

#[test]
fn each_used_id_is_checked_whether_or_not_the_answer_may_be_stored() {
    assert_eq!(told(json!([{"ids": ["a"]}, refusing(NoStore), {"ids": ["b"]}])).due, ["a", "b"]);
}

#[test]
fn nothing_is_checked_without_the_option_or_in_place_of_a_hit() {
    for options in [json!({"checkFresh": false}), json!({"isShadowed": true})] {
        let state = after(options, json!([{"news": [{"ids": ["a"]}, refusing(InvalidReceipt)]}]));
        assert_eq!((state.due.len(), state.block), (0, None));
    }
}

#[test]
fn a_fresh_answer_needs_every_source_and_a_reply_about_each() {
    let checked = |ids: &[&str], readable| {
        let step = Step { checked: Some((vec!["a".into(), "b".into()], reply(ids, readable))), ..Step::default() };
        advance(told(json!([])), step).map(|state| state.block).ok()
    };
    assert_eq!(checked(&["a", "b"], &["a", "b"]), Some(None));
    assert_eq!(checked(&["a", "b"], &["a"]), Some(Some(SourceUnreadable)));
    assert_eq!(checked(&["a", "z"], &["a", "z"]), None);
}

#[test]
fn once_the_answer_is_being_sent_an_id_that_was_just_allowed_is_not_checked_again() {
    let news = json!([{"ids": ["a"], "isAllowed": true}, {"ids": ["b"]}]);
    assert_eq!(told(news.clone()).due, ["a", "b"]);
    assert_eq!(after(json!({}), json!([{"isSending": true}, {"news": news}])).due, ["b"]);
}

#[test]
fn a_lost_note_always_blocks_and_a_missing_receipt_where_one_is_required() {
    let block = |options, reason| after(options, json!([{"news": [refusing(reason)]}])).block;
    assert_eq!(block(json!({"checkFresh": false}), RulesFailed), Some(RulesFailed));
    assert_eq!(block(json!({"checkFresh": false, "requireReceipt": true}), ReceiptMissing), Some(ReceiptMissing));
    assert_eq!(block(json!({}), ReceiptMissing), None);
}

#[test]
fn a_receipt_has_at_most_1024_ids_and_none_in_both_lists() {
    let refusals = |list: &str| {
        [1..1024, 1..1025, 0..1].map(|ids| {
            let ids: Vec<_> = ids.map(|it| it.to_string()).collect();
            ended(json!({"receipt": {"used": sources(&["0"]), list: ids}})).not_stored
        })
    };
    assert_eq!(refusals("withheld"), [None, Some(ReceiptTooLarge), Some(ReceiptConflict)]);
    assert_eq!(refusals("withheldGuards"), [None, Some(TooManyGuards), Some(ReceiptConflict)]);
}

#[test]
fn an_answer_may_still_find_its_sources_until_it_ends_and_a_guard_is_none() {
    assert_eq!(after(json!({}), json!([{"isSending": true}])).not_stored, None);
    assert_eq!(ended(json!({"receipt": {"guards": sources(&["a"])}})).not_stored, Some(NoSources));
}

#[test]
fn the_terms_of_a_guard_restrict_an_entry_and_block_no_answer() {
    let state = ended(json!({"receipt": {"used": sources(&["a"])}, "guardTerms": [{"refusal": InvalidReceipt}]}));
    assert_eq!((state.block, state.not_stored), (None, Some(InvalidReceipt)));
}

#[test]
fn of_several_reasons_the_one_nearest_the_cause_is_given() {
    let (mut step, mut end) = (json!({}), json!({"receipt": {"used": sources(&["a"])}}));
    for (change, reason) in [
        (json!({}), None),
        (json!({"news": [refusing(NoStore)]}), Some(NoStore)),
        (json!({"flaw": "status"}), Some(Status)),
        (json!({"hasOpenCalls": true}), Some(FilterFailed)),
        (json!({"news": [refusing(InvalidReceipt)]}), Some(InvalidReceipt)),
        (json!({"isAborted": true}), Some(Aborted)),
        (json!({"giveUp": "method"}), Some(Method)),
    ] {
        (step, end) = (with(&step, &change), with(&end, &change));
        assert_eq!(after(json!({}), json!([with(&step, &json!({"end": end}))])).not_stored, reason);
    }
}

#[test]
fn who_may_be_offered_an_answer_follows_from_its_terms_and_the_mode() {
    let in_each_mode = |given: Json| {
        let steps = json!([{"news": [terms(given)]}]);
        ["principal", "groups", "tenant"].map(|share| after(json!({"share": share}), steps.clone()).may_be_shared)
    };
    assert_eq!(in_each_mode(json!({})), [false, true, true]);
    assert_eq!(in_each_mode(json!({"withheldUnknown": true})), [false, true, false]);
    assert_eq!(in_each_mode(json!({"private": true})), [false; 3]);
}

#[test]
fn a_note_after_the_end_takes_the_entry_back_if_it_would_have_restricted_it() {
    let private = || terms(json!({"private": true}));
    let takes_back = |early: Json, late: Json| {
        after(json!({}), json!([{"news": [early], "end": {}}, {"news": [late]}])).phase == Phase::TakenBack
    };
    assert!(!takes_back(json!({}), json!({"ids": []})) && !takes_back(private(), private()));
    for late in [json!({"ids": ["b"]}), refusing(NoStore), private()] {
        assert!(takes_back(json!({}), late));
    }
}

#[test]
fn in_shadow_mode_receipts_match_on_both_sets_of_ids() {
    let matches = |used: &[&str], withheld: &[&str]| {
        let shadowed = json!({"used": sources(&["a", "b"]), "withheld": ["c"]});
        let end = json!({"shadowed": shadowed, "receipt": {"used": sources(used), "withheld": withheld}});
        after(json!({"isShadowed": true}), json!([{"end": end}])).receipt_matched.unwrap()
    };
    assert!(matches(&["b", "a", "b"], &["c"]));
    assert!(!matches(&["a"], &["c"]) && !matches(&["a", "x"], &["c"]) && !matches(&["a", "b"], &["c", "d"]));
}
