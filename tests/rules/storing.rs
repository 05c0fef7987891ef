use mayread::gate::keys::Share;
use mayread::gate::receipt::{Receipt, Terms};
use mayread::gate::storing::Audience::{Asker, Nobody, Others};
use mayread::gate::storing::{Progress, audience, forbids_storing, sum};
use mayread::reason::Reason::*;

#[test]
fn a_receipt_has_at_most_1024_ids_in_all() {
    let ids = |range: std::ops::Range<u32>| range.map(|it| it.to_string()).collect::<Vec<_>>();
    let refusal = |all| sum(&Receipt::parse(&plain!({"used": ids(0..9), "withheld": ids(9..all)})).unwrap()).refusal;
    assert_eq!([1024, 1025].map(refusal), [None, Some(ReceiptTooLarge)]);
}

#[test]
fn an_answer_may_still_find_its_sources_until_it_ends() {
    let verdicts = |receipt, open_calls| {
        [false, true].map(|ended| forbids_storing(&Progress { ended, receipt, open_calls, ..Progress::default() }))
    };
    assert_eq!(verdicts(None, false), [None, None]);
    assert_eq!(verdicts(Some(NoSources), false), [None, Some(NoSources)]);
    assert_eq!(verdicts(None, true), [None, Some(FilterFailed)]);
    assert_eq!(verdicts(Some(NoStore), false), [Some(NoStore), Some(NoStore)]);
}

#[test]
fn of_several_reasons_the_one_nearest_the_cause_is_given() {
    let mut progress = Progress {
        passing: Some(Method),
        aborted: true,
        open_calls: true,
        ended: true,
        answer: Some(Status),
        receipt: Some(InvalidReceipt),
    };
    let mut after = |change: fn(&mut Progress)| {
        change(&mut progress);
        forbids_storing(&progress)
    };
    assert_eq!(after(|_| ()), Some(Method));
    assert_eq!(after(|it| it.passing = None), Some(Aborted));
    assert_eq!(after(|it| it.aborted = false), Some(InvalidReceipt));
    assert_eq!(after(|it| it.receipt = Some(NoStore)), Some(FilterFailed));
    assert_eq!(after(|it| it.open_calls = false), Some(Status));
    assert_eq!(after(|it| it.answer = None), Some(NoStore));
}

#[test]
fn the_audience_of_an_answer_follows_from_its_terms_and_the_mode() {
    let in_each_mode = |terms| [Share::Principal, Share::Groups, Share::Tenant].map(|share| audience(&terms, share));
    let open = Terms::default();
    assert_eq!(in_each_mode(open), [Asker, Others, Others]);
    assert_eq!(in_each_mode(Terms { withheld_unknown: true, ..open }), [Asker, Others, Asker]);
    assert_eq!(in_each_mode(Terms { private: true, ..open }), [Asker; 3]);
    assert_eq!(in_each_mode(Terms { refusal: Some(NoStore), ..open }), [Nobody; 3]);
}

#[test]
fn a_note_after_the_end_retracts_the_entry_if_it_would_have_restricted_it() {
    use mayread::gate::receipt::Receipt;
    let note = |given: serde_json::Value| Receipt::parse(&plain!(given)).unwrap();
    let retracts = |stored, late| mayread::gate::storing::retraction("key", &note(stored), &note(late)).is_some();
    let (plain, private) = (serde_json::json!({"used": ["a"]}), serde_json::json!({"used": ["a"], "private": true}));
    assert!(!retracts(plain.clone(), plain.clone()) && !retracts(private.clone(), private.clone()));
    for late in [serde_json::json!({"used": ["a", "b"]}), serde_json::json!({"used": [], "store": false}), private] {
        assert!(retracts(plain.clone(), late));
    }
}
