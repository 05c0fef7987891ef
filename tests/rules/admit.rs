use crate::plain::with;
use crate::store::{BOTH, TENANT, bytes, entry, held, snapshot, standings};
use mayread::gate::admit::{Admission, Fresh, Start, admit};
use mayread::gate::keys::Share;
use mayread::gate::receipt::Receipt;
use mayread::gate::record::{Stored, write_index};
use mayread::reason::Reason::{self, *};
use serde_json::{Value as Json, json};

/// Eight random bytes, and the time 1000.
const ID: &[u8] = &[1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0x40, 0x8f, 0x40];

/// `catalog` lists each readable id, as `id` or `id@version`.
fn admission(change: Json) -> Result<Admission, Reason> {
    let base = json!({"used": ["a"], "withheld": [], "catalog": ["a"], "at": 1000, "ttl": 4, "now": 1500});
    let given = with(&base, &change);
    let number = |name: &str| given[name].as_f64().unwrap();
    let mut snapshot = snapshot(vec![held(None, None)]);
    match given["lost"].as_str() {
        Some("tenant") => snapshot.held[0].tenant_generation = Some(bytes(&[])),
        Some("principal") => snapshot.held[0].principal_generation = None,
        Some(_) => snapshot.keys.shared = None,
        None => {}
    }
    let share = if given["share"] == "groups" { Share::Groups } else { Share::Tenant };
    let mut receipt = Receipt::parse(&plain!(given)).unwrap();
    receipt.terms.max_age = given["maxAge"].as_f64();
    receipt.terms.expires_at = given["expiresAt"].as_f64();
    let catalog: Vec<_> = given["catalog"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    let fresh = Fresh { entry_id: &ID[..8], receipt: &receipt, listings: &standings(&["a", "b"], &catalog), length: 3 };
    admit(&Start { snapshot, share, at: number("at"), ttl_seconds: number("ttl") }, &fresh, number("now"))
}

#[test]
fn an_entry_records_each_source_once_at_the_catalogs_version() {
    let used = json!([{"id": "a", "version": 7}, {"id": "b", "version": "x"}, {"id": "a", "version": "7"}]);
    let admitted = admission(json!({"used": used, "withheld": ["c", "c"], "catalog": ["a@7", "b"]})).unwrap();
    assert_eq!(admitted.index, write_index("shared", &[Stored { id: ID, ..entry(&["a@7", "b"], &["c"]) }]));
    assert_eq!(admitted.store_seconds, 4.0);
}

#[test]
fn an_answer_that_lacks_what_its_mode_needs_is_kept_for_the_asker() {
    for (change, key) in [
        (json!({}), "shared"),
        (json!({"private": true}), "own"),
        (json!({"withheld": null}), "own"),
        (json!({"withheld": null, "share": "groups"}), "shared"),
        (json!({"share": "groups", "private": true}), "own"),
        (json!({"share": "groups", "lost": "shared key"}), "own"),
    ] {
        let generations = if key == "own" { &BOTH[..] } else { &TENANT[..] };
        let admitted = admission(change).unwrap();
        let index = write_index(key, &[Stored { id: ID, generations, ..entry(&["a"], &[]) }]);
        assert_eq!((admitted.key.as_str(), admitted.shared, admitted.index), (key, key == "shared", index));
    }
}

#[test]
fn max_age_shortens_the_ttl_and_never_lengthens_it() {
    let seconds = |max_age| admission(json!({"maxAge": max_age})).map(|it| it.store_seconds);
    assert_eq!([0, 2, 9].map(seconds), [Err(TtlZero), Ok(2.0), Ok(4.0)]);
}

#[test]
fn each_refusal_has_its_reason() {
    let chunks = json!([{"id": "a", "version": "2"}, {"id": "a", "version": "1"}]);
    for (change, reason) in [
        (json!({"store": false}), NoStore),
        (json!({"used": []}), NoSources),
        (json!({"withheld": ["b", "a"]}), ReceiptConflict),
        (json!({"ttl": 0}), TtlZero),
        (json!({"at": -1}), ClockFailed),
        (json!({"now": 5000}), Expired),
        (json!({"lost": "tenant"}), StoreFailed),
        (json!({"lost": "principal", "private": true}), StoreFailed),
        (json!({"used": ["not put to the catalog"]}), AuthorizerFailed),
        (json!({"catalog": []}), SourceUnreadable),
        (json!({"catalog": ["a@1"]}), VersionUnknown),
        (json!({"used": chunks, "catalog": ["a@2"]}), SourceChanged),
    ] {
        assert_eq!(admission(change).err(), Some(reason));
    }
}

#[test]
fn an_entry_expires_no_later_than_one_that_it_was_built_on() {
    let seconds = |expires_at| admission(json!({"expiresAt": expires_at})).map(|it| it.store_seconds);
    assert_eq!([1500, 2500, 9000].map(seconds), [Err(Expired), Ok(1.0), Ok(4.0)]);
}
