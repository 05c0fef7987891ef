use mayread::gate::nesting::Tie::{Apart, Guards, Joins};
use mayread::gate::nesting::{Relation, tie};
use mayread::reason::Reason::{ForeignCall, UntrackedCall};

#[test]
fn a_call_joins_an_answer_for_its_own_reader_and_keeps_out_one_for_another() {
    let ties = |tracked, mostly_apart| {
        let relations = [(true, true), (false, true), (true, false)];
        relations.map(|(same_gate, same_reader)| tie(&Relation { tracked, mostly_apart, same_gate, same_reader }))
    };
    assert_eq!(ties(true, false), [Ok(Joins), Err(ForeignCall), Err(ForeignCall)]);
    assert_eq!(ties(true, true), [Ok(Joins), Err(ForeignCall), Err(ForeignCall)]);
    assert_eq!(ties(false, false), [Ok(Joins), Err(UntrackedCall), Err(UntrackedCall)]);
    assert_eq!(ties(false, true), [Ok(Guards), Err(UntrackedCall), Ok(Apart)]);
}
