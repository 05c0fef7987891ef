use mayread::gate::nesting::Tie::{Apart, Guards, Joins};
use mayread::gate::nesting::{Relation, tie};
use mayread::reason::Reason::{ForeignCall, UntrackedCall};

#[test]
fn a_call_joins_an_answer_for_its_own_reader_and_keeps_out_one_for_another() {
    let ties = |tracked, mostly_apart| [true, false].map(|same| tie(&Relation { tracked, mostly_apart, same }));
    assert_eq!(ties(true, false), [Ok(Joins), Err(ForeignCall)]);
    assert_eq!(ties(true, true), [Ok(Joins), Err(ForeignCall)]);
    assert_eq!(ties(false, false), [Ok(Joins), Err(UntrackedCall)]);
    assert_eq!(ties(false, true), [Ok(Guards), Ok(Apart)]);
}
