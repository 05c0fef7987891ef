use crate::store::standings;
use mayread::gate::fresh::{Occasion, check, due};
use mayread::gate::receipt::{Receipt, Terms};
use mayread::reason::Reason::{self, *};

const USUAL: Occasion = Occasion { check_fresh: true, require_receipt: false, comparing: false, begun: false };

fn using(ids: &[&str]) -> Receipt {
    Receipt::parse(&plain!({"used": ids, "withheld": ["w"]})).unwrap()
}

fn refusing(reason: Reason) -> Receipt {
    Receipt { terms: Terms { refusal: Some(reason), ..Terms::default() }, ..Receipt::default() }
}

#[test]
fn each_used_id_is_due_once_whether_or_not_the_answer_may_be_stored() {
    assert_eq!(due(&[using(&["a", "b"]), refusing(NoStore), using(&["b"])], &USUAL).unwrap(), ["a", "b"]);
}

#[test]
fn a_malformed_receipt_blocks() {
    assert_eq!(due(&[using(&["a"]), refusing(InvalidReceipt)], &USUAL), Err(InvalidReceipt));
}

#[test]
fn nothing_is_due_without_the_option_or_in_place_of_a_hit() {
    for occasion in [Occasion { check_fresh: false, ..USUAL }, Occasion { comparing: true, ..USUAL }] {
        assert_eq!(due(&[using(&["a"]), refusing(InvalidReceipt)], &occasion), Ok(vec![]));
    }
}

#[test]
fn a_fresh_answer_needs_every_source() {
    let verdict = |ids: &[&str], readable| check(&["a".into(), "b".into()], &standings(ids, readable));
    assert_eq!(verdict(&["a", "b"], &["a", "b"]), Ok(()));
    assert_eq!(verdict(&["a", "b"], &["a"]), Err(SourceUnreadable));
    assert_eq!(verdict(&["a", "z"], &["a", "z"]), Err(AuthorizerFailed));
}

#[test]
fn once_the_answer_has_begun_an_id_that_was_just_allowed_is_not_due() {
    let notes = [using(&["a", "b"]), Receipt { allowed: true, ..using(&["a", "c"]) }];
    assert_eq!(due(&notes, &USUAL).unwrap(), ["a", "b", "c"]);
    assert_eq!(due(&notes, &Occasion { begun: true, ..USUAL }).unwrap(), ["b"]);
}

#[test]
fn a_note_that_was_lost_blocks_whatever_the_options() {
    assert_eq!(due(&[refusing(RulesFailed)], &Occasion { check_fresh: false, ..USUAL }), Err(RulesFailed));
}

#[test]
fn a_missing_receipt_blocks_where_one_is_required_and_that_turns_the_check_on() {
    let required = Occasion { require_receipt: true, check_fresh: false, ..USUAL };
    assert_eq!(due(&[refusing(ReceiptMissing)], &required), Err(ReceiptMissing));
    assert_eq!(due(&[using(&["a"])], &required).unwrap(), ["a"]);
    assert_eq!(due(&[refusing(ReceiptMissing)], &USUAL), Ok(vec![]));
}
