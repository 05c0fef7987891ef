use mayread::gate::receipt::{Receipt, Terms};
use mayread::reason::Reason::*;
use serde_json::{Value as Json, json};

fn merge(notes: Json) -> Receipt {
    Receipt::merge(notes.as_array().unwrap().iter().map(|note| Receipt::parse(&plain!(note)).unwrap()).collect())
}

fn merge_terms(terms: &[Terms]) -> Terms {
    Receipt::merge(terms.iter().map(|&terms| Receipt { terms, ..Receipt::default() }).collect()).terms
}

#[test]
fn notes_add_up_and_the_more_cautious_value_wins() {
    let open = json!({"used": ["a"], "withheld": ["b"], "private": false, "store": true, "later": 1});
    let cautious = json!({"used": [{"id": "c", "version": -7}], "private": true, "store": false});
    let strict = Terms { withheld_unknown: true, private: true, refusal: Some(NoStore), ..Terms::default() };
    assert_eq!(merge(json!([open, {"used": [], "withheld": [], "store": null}])).terms, Terms::default());
    assert_eq!(merge(json!([cautious, open, cautious])).terms, strict);
    assert_eq!(merge(json!([cautious, cautious, open])).terms, strict);

    let sum = merge(json!([open, cautious, open]));
    assert_eq!([sum.distinct().0.list(), sum.distinct().1.list()], [&["a", "c"][..], &["b"]]);
    assert_eq!(sum.used[1].version.as_deref(), Some("-7"));
}

#[test]
fn the_shortest_life_wins() {
    let living = |max_age, expires_at| Terms { max_age, expires_at, ..Terms::default() };
    let terms = [living(Some(9.0), Some(1.0)), living(Some(3.0), Some(7.0)), living(None, None)];
    assert_eq!(merge_terms(&terms), living(Some(3.0), Some(1.0)));
}

#[test]
fn the_gravest_refusal_is_reported_and_among_equals_the_earliest() {
    let merged = |reasons: &[_]| {
        merge_terms(&reasons.iter().map(|&it| Terms { refusal: Some(it), ..Terms::default() }).collect::<Vec<_>>())
            .refusal
    };
    assert_eq!(merged(&[NoStore, Status]), Some(NoStore));
    assert_eq!(merged(&[NoStore, FilterFailed, Status]), Some(FilterFailed));
    assert_eq!(merged(&[FilterFailed, InvalidReceipt, FilterFailed]), Some(InvalidReceipt));
    assert_eq!(merged(&[InvalidReceipt, RulesFailed]), Some(RulesFailed));
}

#[test]
fn a_malformed_receipt_is_an_error_that_names_the_field() {
    for (receipt, field) in [
        (json!(null), "used"),
        (json!({"used": "a"}), "used"),
        (json!({"used": ["a", ""]}), "used"),
        (json!({"used": ["a".repeat(1025)]}), "used"),
        (json!({"used": [{"id": "a", "version": 1.5}]}), "used"),
        (json!({"used": [{"id": "a", "version": 1_u64 << 53}]}), "used"),
        (json!({"used": [], "withheld": [{"id": "a"}]}), "withheld"),
        (json!({"used": [], "private": "true"}), "private"),
        (json!({"used": [], "store": 0}), "store"),
    ] {
        let error = Receipt::parse(&plain!(receipt)).unwrap_err();
        assert!(
            error.code == "invalid_receipt" && error.message.starts_with(&format!("receipt.{field} ")),
            "{error:?}"
        );
    }
}

#[test]
fn receipts_match_on_both_sets_of_ids() {
    let matches = |other| merge(json!([{"used": ["a", "b"], "withheld": ["c"]}])).matches(&merge(json!([other])));
    assert!(matches(json!({"used": ["b", "a", "b"], "withheld": ["c"]})));
    assert!(!matches(json!({"used": ["a"], "withheld": ["c"]})));
    assert!(!matches(json!({"used": ["a", "x"], "withheld": ["c"]})));
    assert!(!matches(json!({"used": ["a", "b"], "withheld": ["c", "d"]})));
}
