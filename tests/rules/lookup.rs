use crate::plain::Plain;
use crate::store::{BOTH, bytes, entry, held, record, snapshot, standings};
use mayread::gate::lookup::{self, Check, Offer, Offers, explain, inspect};
use mayread::gate::receipt::Terms;
use mayread::gate::record::Stored;
use mayread::gate::snapshot::{Handover, Held};
use mayread::reason::Reason::{self, *};
use mayread::value::Value;

const OWN: bool = false;
const SHARED: bool = true;

fn offers(held: Vec<Held<Plain>>) -> Offers<Plain> {
    inspect(&snapshot(held), None, 5.0, 0.0).unwrap()
}

fn shared(entries: &[Stored]) -> Held<Plain> {
    held(None, Some(record("shared", entries)))
}

fn own() -> Option<Plain> {
    Some(record("own", &[Stored { generations: &BOTH, ..entry(&["a"], &[]) }]))
}

/// What a reader of `readable` (`id` or `id@version`) gets.
fn hit(offers: &Offers<Plain>, readable: &[&str], now: f64) -> Result<Offer<Plain>, Reason> {
    Ok(lookup::release(&offers.entries, &standings(&offers.ids, readable), now)?.into_offer())
}

/// Whether the entry that such a reader gets is shared, and its position in its record.
fn release(held: Vec<Held<Plain>>, readable: &[&str], now: f64) -> Result<(bool, u8), Reason> {
    let hit = hit(&inspect(&snapshot(held), None, 5.0, 0.0)?, readable, now)?;
    assert_eq!(hit.answer.byte_length(), Some(3));
    Ok((hit.shared, hit.answer.bytes(0..1).unwrap()[0]))
}

#[test]
fn release_needs_each_used_id_at_its_version_and_no_withheld_one() {
    let release = |readable, now| release(vec![shared(&[entry(&["a@1", "b"], &["c"])])], readable, now);
    assert_eq!(release(&["a@1", "b"], 4999.0), Ok((SHARED, 0)));
    assert_eq!(release(&["a@1"], 0.0), Err(SourceUnreadable));
    assert_eq!(release(&["a@2", "b"], 0.0), Err(SourceChanged));
    assert_eq!(release(&["a", "b"], 0.0), Err(SourceChanged));
    assert_eq!(release(&["a@1", "b@1"], 0.0), Err(SourceChanged));
    assert_eq!(release(&["a@1", "b", "c@9"], 0.0), Err(WithheldReadable));
}

#[test]
fn the_clock_is_read_at_both_steps() {
    let held = || vec![shared(&[entry(&["a"], &[])])];
    assert_eq!(inspect(&snapshot(held()), None, 5.0, 5000.0).err(), Some(Expired));
    assert_eq!(release(held(), &["a"], 5000.0), Err(Expired));
    assert_eq!(release(held(), &["a"], f64::NAN), Err(ClockFailed));
}

#[test]
fn each_reader_gets_their_view_from_one_list_of_ids() {
    let held = || vec![shared(&[entry(&["a", "b"], &[]), entry(&["b", "c"], &["a"])])];
    assert_eq!(offers(held()).ids, ["a", "b", "c"]);
    assert_eq!(release(held(), &["a", "b", "c"], 0.0), Ok((SHARED, 0)));
    assert_eq!(release(held(), &["b", "c"], 0.0), Ok((SHARED, 1)));
    assert_eq!(release(held(), &["c"], 0.0), Err(SourceUnreadable));
}

#[test]
fn the_askers_own_entry_is_preferred_under_any_secret() {
    let shared = || shared(&[entry(&["a"], &[])]);
    assert_eq!(release(vec![held(own(), shared().shared)], &["a"], 0.0), Ok((OWN, 0)));
    assert_eq!(release(vec![shared(), held(own(), None)], &["a"], 0.0), Ok((OWN, 0)));
}

#[test]
fn a_replaced_lost_or_damaged_generation_ends_an_entry() {
    let shared = || shared(&[entry(&["a"], &[])]);
    for generation in [Some(bytes(&[9; 16])), Some(bytes(&BOTH)), None] {
        let of_tenant = |held| release(vec![Held { tenant_generation: generation.clone(), ..held }], &["a"], 0.0);
        let of_person = |held| release(vec![Held { principal_generation: generation.clone(), ..held }], &["a"], 0.0);
        assert_eq!([held(own(), None), shared()].map(of_tenant), [Err(Purged), Err(Purged)]);
        assert_eq!([held(own(), None), shared()].map(of_person), [Err(Purged), Ok((SHARED, 0))]);
    }
}

#[test]
fn an_entry_is_bound_to_the_generations_of_its_own_secret() {
    let lost = |own| Held { tenant_generation: None, principal_generation: None, own, shared: None };
    assert_eq!(release(vec![held(None, None), lost(own())], &["a"], 0.0), Err(Purged));
    assert_eq!(release(vec![lost(None), held(own(), None)], &["a"], 0.0), Ok((OWN, 0)));
}

#[test]
fn a_handover_counts_under_its_own_key_and_the_newest_generations() {
    let offered = |key: &str, held| {
        let handover = Handover { key: key.into(), record: own().unwrap() };
        inspect(&snapshot(held), Some(&handover), 5.0, 0.0).map(|it| it.entries.len())
    };
    let purged = Held { tenant_generation: Some(bytes(&[9; 16])), ..held(None, None) };
    assert_eq!(offered("own", vec![held(None, None)]), Ok(1));
    assert_eq!(offered("own", vec![purged, held(None, None)]), Err(Purged));
    assert_eq!(offered("another's", vec![held(None, None)]), Err(NoEntry));
    assert_eq!(offered("shared", vec![held(None, None)]), Err(CorruptEntry));
}

#[test]
fn what_is_no_entry_is_not_offered() {
    let endless = Stored { expires_at: f64::INFINITY, ..entry(&["a"], &[]) };
    let refusal = |held| inspect(&snapshot(vec![held]), None, 5.0, 0.0).err();
    assert_eq!(refusal(held(None, None)), Some(NoEntry));
    for held in [held(Some(bytes(&[])), None), held(None, own()), shared(&[entry(&[], &[])]), shared(&[endless])] {
        assert_eq!(refusal(held), Some(CorruptEntry));
    }
}

#[test]
fn a_reply_about_other_ids_releases_nothing() {
    let offers = offers(vec![shared(&[entry(&["a"], &["b"])])]);
    let verdict = |ids: &[&str], readable| lookup::release(&offers.entries, &standings(ids, readable), 0.0).err();
    assert_eq!(verdict(&["b", "a"], &["a"]), None);
    assert_eq!(verdict(&["b", "a"], &["b"]), Some(SourceUnreadable));
    assert_eq!(verdict(&["x", "y"], &["x"]), Some(AuthorizerFailed));
    assert_eq!(verdict(&["x", "b"], &["x"]), Some(AuthorizerFailed));
    assert_eq!(verdict(&["a", "y"], &["a"]), Some(AuthorizerFailed));
    assert_eq!(verdict(&["a"], &["a"]), Some(AuthorizerFailed));
}

#[test]
fn a_hit_has_its_receipt_with_its_expiry_and_privacy() {
    let receipt = hit(&offers(vec![shared(&[entry(&["a@1"], &["b"])])]), &["a@1"], 0.0).unwrap().receipt;
    assert_eq!((receipt.ids().collect::<Vec<_>>(), receipt.used[0].version.as_deref()), (vec!["a", "b"], Some("1")));
    assert!(receipt.allowed);
    assert_eq!(receipt.terms, Terms { expires_at: Some(5000.0), ..Terms::default() });
    assert!(hit(&offers(vec![held(own(), None)]), &["a"], 0.0).unwrap().receipt.terms.private);
}

#[test]
fn the_operator_learns_each_verdict_up_to_the_entry_that_was_released() {
    let offers = offers(vec![shared(&[entry(&["a@1"], &["b"]), entry(&["a"], &[]), entry(&["a"], &[])])]);
    let checks = explain(&offers.entries, &standings(&offers.ids, &["a"]), 0.0);
    let told = |check: &Check| {
        let sources = check.sources.iter().map(|it| format!(", {} {:?} {:?}", it.id, it.role, it.verdict));
        format!("{} {} {}{}", check.entry_id, check.shared, check.reason.name(), sources.collect::<String>())
    };
    let expected =
        ["ab true source_changed, a Used Changed, b Withheld Unreadable", "ab true released, a Used Readable"];
    assert_eq!(checks.iter().map(told).collect::<Vec<_>>(), expected);
}
