use crate::store::{BOTH, QUESTION, TENANT, bytes, entry, held, receipt, record, reply, snapshot, sources};
use mayread::gate::admit::{Admission, NotShared, WholeAnswer, admit};
use mayread::gate::keys::{Level, Share};
use mayread::gate::record::{Cost, Kind, StoredEntry, write_index};
use mayread::gate::views::SharedRecords;
use mayread::reason::Reason::{self, *};

/// Eight random bytes, and the time 1000.
const ID: &[u8] = &[1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0x40, 0x8f, 0x40];

const COST: Cost = Cost { ms: 500, input_tokens: Some(0), output_tokens: None };

type Change = fn(&mut WholeAnswer);

/// An answer that was made at 1000 from the source `a`, and may live for 4 s.
fn answer(change: impl FnOnce(&mut WholeAnswer)) -> WholeAnswer {
    let mut answer = WholeAnswer {
        snapshot: snapshot(vec![held(None, None)]),
        made_at: 1000.0,
        ttl_seconds: 4.0,
        level: Level::Answer,
        share: Share::Tenant,
        receipt: receipt(&["a"], &[]),
        reply: reply(&["a"], &["a"]),
        nonce: ID[..8].to_vec().into(),
        cost: COST,
        own_length: 3,
        shared_length: 3,
    };
    change(&mut answer);
    answer
}

fn admission(change: impl FnOnce(&mut WholeAnswer)) -> Result<Admission, Reason> {
    admit(&answer(change), None, 1500.0).unwrap()
}

#[test]
fn an_entry_records_each_source_once_at_its_current_version() {
    let admitted = admission(|it| {
        it.receipt = receipt(&["a@7", "b", "a@7"], &["c"]);
        it.reply = reply(&["a", "b"], &["a@7", "b"]);
    });
    let expected = write_index(
        "shared",
        &[StoredEntry {
            kind: Kind::Answer,
            id: ID,
            generations: &[TENANT, QUESTION].concat(),
            cost: Some(COST),
            ..entry(&["a@7", "b"], &["c"])
        }],
    );
    assert_eq!(admitted.unwrap().index, expected);
}

#[test]
fn an_answer_that_lacks_what_its_mode_needs_is_kept_for_the_asker() {
    let cases: [(Change, _); 6] = [
        (|_| (), None),
        (|it| it.receipt.terms.private = true, Some(NotShared::Private)),
        (|it| it.receipt.terms.withheld_unknown = true, Some(NotShared::WithheldUnknown)),
        (|it| (it.share, it.receipt.terms.withheld_unknown) = (Share::Groups, true), None),
        (|it| (it.share, it.receipt.terms.private) = (Share::Groups, true), Some(NotShared::Private)),
        (|it| (it.share, it.snapshot.shared_key) = (Share::Groups, None), Some(NotShared::GroupsUnknown)),
    ];
    for (change, not_shared) in cases {
        let (key, generations) = if not_shared.is_some() { ("own", &BOTH[..]) } else { ("shared", &TENANT[..]) };
        let admitted = admission(change).unwrap();
        assert_eq!((admitted.shared, admitted.not_shared), (not_shared.is_none(), not_shared));
        assert_eq!(
            admitted.index,
            write_index(
                key,
                &[StoredEntry {
                    kind: Kind::Answer,
                    id: ID,
                    generations: &[generations, &QUESTION].concat(),
                    cost: Some(COST),
                    ..entry(&["a"], &[])
                }]
            )
        );
    }
}

#[test]
fn max_age_and_an_inner_entry_shorten_a_life_and_never_lengthen_it() {
    let with_max_age = |seconds| admission(|it| it.receipt.terms.max_age = Some(seconds)).map(|it| it.expires_at);
    assert_eq!([0.0, 2.0, 9.0].map(with_max_age), [Err(TtlZero), Ok(3000.0), Ok(5000.0)]);
    let built_on = |expiry| admission(|it| it.receipt.terms.expires_at = Some(expiry)).map(|it| it.expires_at);
    assert_eq!([1500.0, 2500.0, 9000.0].map(built_on), [Err(Expired), Ok(2500.0), Ok(5000.0)]);
}

#[test]
fn each_refusal_has_its_reason() {
    let cases: [(Change, _); 11] = [
        (|it| it.ttl_seconds = 0.0, TtlZero),
        (|it| it.made_at = -1.0, ClockFailed),
        (|it| it.ttl_seconds = 0.5, Expired),
        (|it| it.snapshot.held[0].question_generation = None, StoreFailed),
        (|it| it.snapshot.held[0].tenant_generation = bytes(&[]), StoreFailed),
        (|it| (it.snapshot.held[0].principal_generation, it.receipt.terms.private) = (None, true), StoreFailed),
        (|it| it.receipt.used = sources(&["not put to the authorizer"]), SourceUnreadable),
        (|it| it.reply = reply(&["a"], &[]), SourceUnreadable),
        (|it| it.reply = reply(&["a"], &["a@1"]), VersionUnknown),
        (|it| it.receipt.used = sources(&["a@1"]), VersionUnchecked),
        (|it| (it.receipt.used, it.reply) = (sources(&["a@2", "a@1"]), reply(&["a"], &["a@2"])), SourceChanged),
    ];
    for (change, reason) in cases {
        assert_eq!(admission(change).err(), Some(reason));
    }
}

#[test]
fn a_ninth_view_is_listed_in_the_directory_and_also_kept_for_its_asker() {
    let views = ["1", "2", "3", "4", "5", "6", "7", "8"].map(|id| entry(&[id], &[]));
    let keys_written = |views: &[StoredEntry]| {
        let existing = SharedRecords { record: Some(record("shared", views)), directory: None };
        let admitted = admit(&answer(|_| ()), Some(&existing), 1500.0).unwrap().unwrap();
        let name = |key: String| match key {
            _ if Some(&key) == admitted.directory_key.as_ref() => "directory".into(),
            _ if key.len() == 64 => "view".into(),
            _ => key,
        };
        admitted.writes.iter().map(|write| name(write.key.clone())).collect::<Vec<String>>()
    };
    assert_eq!(keys_written(&views[..7]), ["shared"]);
    assert_eq!(keys_written(&views), ["own", "view", "directory", "shared"]);
}
