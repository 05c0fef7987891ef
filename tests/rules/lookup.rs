use crate::store::{BOTH, QUESTION, TENANT, bytes, entry, held, read, receipt, record, reply, snapshot};
use mayread::error::Error;
use mayread::gate::entry_id::EntryIds;
use mayread::gate::keys::Level;
use mayread::gate::lookup::{LookupOptions, LookupVerdict, Released};
use mayread::gate::permissions::Permissions;
use mayread::gate::receipt::{Receipt, Terms};
use mayread::gate::record::{Kind, Record, StoredEntry};
use mayread::gate::snapshot::{Held, Snapshot};
use mayread::reason::Reason::{self, *};
use serde_json::json;

const OWN: bool = false;
const SHARED: bool = true;
const USUAL: LookupOptions = LookupOptions {
    handover: None,
    ttl_seconds: 5.0,
    max_age: None,
    wants_checks: true,
    wants_receipt: true,
    level: Level::Answer,
};

const IDS: EntryIds = EntryIds { secret: "secret", tenant_id: "t" };

fn look_up(
    snapshot: &Snapshot,
    options: &LookupOptions,
    reply: Option<&Permissions>,
    now: f64,
) -> Result<LookupVerdict, Error> {
    mayread::gate::lookup::look_up(snapshot, options, (IDS, [[1; 8], [2; 8]]), reply, now)
}

fn shared(entries: &[StoredEntry]) -> Held {
    held(None, Some(record("shared", entries)))
}

fn own() -> Option<Record> {
    Some(record("own", &[StoredEntry { generations: &BOTH, ..entry(&["a"], &[]) }]))
}

/// Both steps of a lookup, for a reader of the sources in `readable`. The first is at the time 0.
fn found(held: Vec<Held>, options: &LookupOptions, readable: &[&str], now: f64) -> LookupVerdict {
    match look_up(&snapshot(held.clone()), options, None, 0.0).unwrap() {
        LookupVerdict::Ask { ask } => look_up(&snapshot(held), options, Some(&reply(&ask, readable)), now).unwrap(),
        miss => miss,
    }
}

fn hit(found: LookupVerdict) -> Result<Released, Reason> {
    match found {
        LookupVerdict::ReadAgain { .. } => unreachable!("the snapshot has every generation"),
        LookupVerdict::Hit { released, .. } => Ok(released),
        LookupVerdict::Miss { reason, .. } => Err(reason),
        LookupVerdict::Ask { .. } => panic!("asked twice"),
    }
}

/// Whether the entry that such a reader gets is shared.
fn release(held: Vec<Held>, readable: &[&str], now: f64) -> Result<bool, Reason> {
    hit(found(held, &USUAL, readable, now)).map(|it| it.shared)
}

#[test]
fn release_needs_each_used_id_at_its_version_and_no_withheld_one() {
    let release = |readable, now| release(vec![shared(&[entry(&["a@1", "b"], &["c"])])], readable, now);
    assert_eq!(release(&["a@1", "b"], 4999.0), Ok(SHARED));
    assert_eq!(release(&["a@1"], 0.0), Err(SourceUnreadable));
    assert_eq!(release(&["a@2", "b"], 0.0), Err(SourceChanged));
    assert_eq!(release(&["a", "b"], 0.0), Err(SourceChanged));
    assert_eq!(release(&["a@1", "b@1"], 0.0), Err(SourceChanged));
    assert_eq!(release(&["a@1", "b", "c@9"], 0.0), Err(WithheldReadable));
}

#[test]
fn the_clock_is_read_at_both_steps() {
    let held = || vec![shared(&[entry(&["a"], &[])])];
    assert_eq!(hit(look_up(&snapshot(held()), &USUAL, None, 5000.0).unwrap()).err(), Some(Expired));
    assert_eq!(release(held(), &["a"], 5000.0), Err(Expired));
    assert_eq!(release(held(), &["a"], f64::NAN), Err(ClockFailed));
}

#[test]
fn a_shorter_ttl_and_the_clients_max_age_count_from_when_the_origin_was_called() {
    let made_at_0 = || vec![shared(&[StoredEntry { id: &[0; 16], ..entry(&["a"], &[]) }])];
    let at = |now, options| hit(found(made_at_0(), &options, &["a"], now)).err();
    assert_eq!([1999.0, 2000.0].map(|now| at(now, LookupOptions { ttl_seconds: 2.0, ..USUAL })), [None, Some(Expired)]);
    assert_eq!(
        [1000.0, 1001.0].map(|now| at(now, LookupOptions { max_age: Some(1.0), ..USUAL })),
        [None, Some(Expired)]
    );
}

#[test]
fn each_reader_is_told_the_place_of_their_own_view_from_one_list_of_ids() {
    let views = [entry(&["a", "b"], &[]), entry(&["b", "c"], &["a"])];
    let asked = look_up(&snapshot(vec![shared(&views)]), &USUAL, None, 0.0).unwrap();
    assert_eq!(json!(asked), json!({"ask": ["a", "b", "c"]}));

    let end = record("shared", &views).length;
    let place = |readable| hit(found(vec![shared(&views)], &USUAL, readable, 0.0)).map(|it| it.start..it.end);
    assert_eq!(place(&["a", "b", "c"]), Ok(end - 6..end - 3));
    assert_eq!(place(&["b", "c"]), Ok(end - 3..end));
    assert_eq!(place(&["c"]), Err(SourceUnreadable));
}

#[test]
fn the_askers_own_entry_is_preferred_under_any_secret() {
    let shared = || shared(&[entry(&["a"], &[])]);
    let source = |held| hit(found(held, &USUAL, &["a"], 0.0)).map(|it| (it.shared, it.held_index));
    assert_eq!(source(vec![held(own(), shared().shared)]), Ok((OWN, Some(0))));
    assert_eq!(source(vec![shared(), held(own(), None)]), Ok((OWN, Some(1))));
}

#[test]
fn a_replaced_lost_or_damaged_generation_ends_an_entry() {
    let both = || [held(own(), None), shared(&[entry(&["a"], &[])])];
    for generation in [bytes(&[9; 16]), bytes(&BOTH), None] {
        let of_tenant = |held| release(vec![Held { tenant_generation: generation.clone(), ..held }], &["a"], 0.0);
        let of_person = |held| release(vec![Held { principal_generation: generation.clone(), ..held }], &["a"], 0.0);
        assert_eq!(both().map(of_tenant), [Err(Purged), Err(Purged)]);
        assert_eq!(both().map(of_person), [Err(Purged), Ok(SHARED)]);
    }
}

#[test]
fn a_questions_generation_ends_an_entry_when_it_is_replaced_or_lost_and_an_older_entry_when_a_purge_wrote_it() {
    let bound = [TENANT, QUESTION].concat();
    // An entry of today, of record format 2 and of record format 1.
    let verdicts = |question_generation: Option<_>, former_generation: Option<_>| {
        [(Kind::Answer, &bound[..]), (Kind::Former, &bound), (Kind::Former, &TENANT)].map(|(kind, generations)| {
            let held = shared(&[StoredEntry { kind, generations, ..entry(&["a"], &[]) }]);
            let (question_generation, former_generation) = (question_generation.clone(), former_generation.clone());
            release(vec![Held { question_generation, former_generation, ..held }], &["a"], 0.0).is_ok()
        })
    };
    let same = || bytes(&QUESTION);
    assert_eq!(verdicts(same(), same()), [true; 3]);
    for lost in [None, bytes(&[9; 16])] {
        assert_eq!(
            [verdicts(lost.clone(), same()), verdicts(same(), lost)],
            [[false, true, true], [true, false, true]]
        );
    }
    for purged in [bytes(&[9; 17]), bytes(&[])] {
        assert_eq!([verdicts(purged.clone(), same()), verdicts(same(), purged)], [[false; 3], [true, false, false]]);
    }
}

#[test]
fn an_entry_is_bound_to_the_generations_of_its_own_secret() {
    let lost = |own| Held { own, ..Held::default() };
    assert_eq!(release(vec![held(None, None), lost(own())], &["a"], 0.0), Err(Purged));
    assert_eq!(release(vec![lost(None), held(own(), None)], &["a"], 0.0), Ok(OWN));
}

#[test]
fn a_handover_counts_under_its_own_key_and_the_newest_generations() {
    let handed = |key: &str, held| {
        let options = LookupOptions { handover: Some((key.into(), own().unwrap())), ..USUAL };
        hit(found(held, &options, &["a"], 0.0)).map(|it| it.held_index)
    };
    let purged = Held { tenant_generation: bytes(&[9; 16]), ..held(None, None) };
    assert_eq!(handed("own", vec![held(None, None)]), Ok(None));
    assert_eq!(handed("own", vec![purged, held(None, None)]), Err(Purged));
    assert_eq!(handed("another's", vec![held(None, None)]), Err(NoEntry));
    assert_eq!(handed("shared", vec![held(None, None)]), Err(CorruptEntry));
}

#[test]
fn what_is_no_entry_is_not_offered() {
    let endless = StoredEntry { expires_at: f64::INFINITY, ..entry(&["a"], &[]) };
    assert_eq!(release(vec![held(None, None)], &["a"], 0.0), Err(NoEntry));
    for held in [held(Some(read(&[])), None), held(None, own()), shared(&[entry(&[], &[])]), shared(&[endless])] {
        assert_eq!(release(vec![held], &["a"], 0.0), Err(CorruptEntry));
    }
}

#[test]
fn a_reply_about_other_ids_releases_nothing() {
    let snapshot = snapshot(vec![shared(&[entry(&["a"], &["b"])])]);
    let verdict = |ids: &[&str]| look_up(&snapshot, &USUAL, Some(&reply(ids, &["a", "x"])), 0.0);
    assert!(hit(verdict(&["b", "a"]).unwrap()).is_ok());
    for ids in [&["x", "y"][..], &["x", "b"], &["a", "y"], &["a"]] {
        assert_eq!(verdict(ids).unwrap_err().code, "authorizer_failed");
    }
}

#[test]
fn a_hit_has_its_receipt_with_its_expiry_and_privacy() {
    let receipt_of = |held, readable| hit(found(vec![held], &USUAL, readable, 0.0)).unwrap().receipt.unwrap();
    let terms = Terms { expires_at: Some(5000.0), ..Terms::default() };
    assert_eq!(
        receipt_of(shared(&[entry(&["a@1"], &["b"])]), &["a@1"]),
        Receipt { terms, ..receipt(&["a@1"], &["b"]) }
    );
    assert!(receipt_of(held(own(), None), &["a"]).terms.private);
}

#[test]
fn the_operator_learns_each_verdict_up_to_the_entry_that_was_released() {
    let held = shared(&[entry(&["a@1"], &["b"]), entry(&["a"], &[]), entry(&["a"], &[])]);
    let source = |id, role, verdict| json!({"id": id, "role": role, "verdict": verdict});
    let check = |reason, sources| json!({"entryId": IDS.entry_id(&[0xab], &[2; 8]), "shared": true, "reason": reason, "sources": sources});
    let expected = json!([
        check("source_changed", json!([source("a", "used", "changed"), source("b", "withheld", "unreadable")])),
        check("released", json!([source("a", "used", "readable")])),
    ]);
    assert_eq!(json!(found(vec![held], &USUAL, &["a"], 0.0))["checks"], expected);
}
