use crate::store::{entry, read, record_bytes};
use mayread::gate::record::{Cost, StoredEntry};

fn opens(bytes: &[u8]) -> bool {
    read(bytes).entries("key").is_some()
}

fn sample() -> Vec<u8> {
    record_bytes("key", &[entry(&["a@1", "b"], &["c"]), with_cost(entry(&["ก"], &[]))])
}

fn with_cost(entry: StoredEntry) -> StoredEntry {
    StoredEntry { cost: Some(Cost { ms: 7, input_tokens: None, output_tokens: Some(0) }), ..entry }
}

#[test]
fn a_record_reads_back_as_it_was_written() {
    let whole = sample();
    let record = read(&whole);
    let end = whole.len();
    let expected = [
        StoredEntry { answer: end - 6..end - 3, ..entry(&["a@1", "b"], &["c"]) },
        StoredEntry { answer: end - 3..end, ..with_cost(entry(&["ก"], &[])) },
    ];
    assert_eq!(record.entries("key").unwrap(), expected);
    assert_eq!(expected[0].ids().collect::<Vec<_>>(), ["a", "b", "c"]);
}

#[test]
fn a_record_that_is_moved_cut_padded_or_of_another_format_does_not_open() {
    let whole = sample();
    assert!(opens(&whole));
    assert!(!opens(&record_bytes("other", &[entry(&["a"], &[])])));
    assert!(["", "a\0b"].iter().all(|id| !opens(&record_bytes("key", &[entry(&[id], &[])]))));
    assert!(!opens(&[&whole[..], &[0]].concat()));
    assert!(!opens(&[&[4], &whole[1..]].concat()));
    assert!((0..whole.len()).all(|length| !opens(&whole[..length])));

    let mut padded_index = [&whole[..], &[0]].concat();
    padded_index[1] += 1;
    assert!(!opens(&padded_index));
}

#[test]
fn no_damage_makes_an_answer_lie_outside_its_record() {
    let whole = sample();
    for at in 0..whole.len() {
        for byte in 0..=255 {
            let mut damaged = whole.clone();
            damaged[at] = byte;
            let record = read(&damaged);
            let entries = record.entries("key").unwrap_or_default();
            assert!(entries.iter().all(|it| it.answer.end <= whole.len()));
        }
    }
}

#[test]
fn a_long_index_is_read_whole() {
    let id = "a".repeat(1024);
    assert_eq!(read(&record_bytes("key", &[entry(&[&id], &[])])).entries("key").unwrap()[0].used, [(&*id, None)]);
}
