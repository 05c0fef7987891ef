//! Whether two things have changed places, as in "from A to B" and "from B to A".

use super::lexicon::{FUNCTION_WORDS, RELATIONS, TOWARDS};
use super::sentence::Sentence;
use crate::matching::words::is_in;

/// The words that name something, before and after a word such as "to".
type Sides<'a> = (Vec<&'a str>, Vec<&'a str>);

pub fn is_reversed(one: &Sentence, other: &Sentence) -> bool {
    let is_crossed_at = |list: &str| {
        let (these, those) = (sides(one, list), sides(other, list));
        // Skip the pairs that both questions have. "From A to B and from B to A" must not count as a reversal of
        // itself.
        these.iter().filter(|it| !those.contains(it)).any(|this| those.iter().any(|that| is_crossed(this, that)))
    };
    leaves_where_other_arrives(one, other) || is_crossed_at(TOWARDS) || RELATIONS.split(' ').any(is_crossed_at)
}

/// Whether a word has gone from before to after, and another has gone the other way.
fn is_crossed((before, after): &Sides, (other_before, other_after): &Sides) -> bool {
    let moves = |from: &[&str], same: &[&str], opposite: &[&str]| {
        from.iter().any(|word| opposite.contains(word) && !same.contains(word))
    };
    moves(before, other_before, other_after) && moves(after, other_after, other_before)
}

/// Whether `one` says "from X" where `other` says "to X". Names can begin alike, as New York and New Delhi do, so the
/// destination that shares the most words with X decides.
fn leaves_where_other_arrives(one: &Sentence, other: &Sentence) -> bool {
    let (own, others) = (sides(one, TOWARDS), sides(other, TOWARDS));
    sides(one, "from").iter().any(|(_, origin)| {
        let shared = |(_, destination): &Sides| origin.iter().zip(destination).take_while(|(a, b)| a == b).count();
        others.iter().map(shared).max().unwrap_or(0) > own.iter().map(shared).max().unwrap_or(0)
    })
}

/// The words before and after each occurrence of a word in `list`. A side ends at the next such word, or at a "from" or
/// "to".
fn sides<'a>(sentence: &'a Sentence, list: &str) -> Vec<Sides<'a>> {
    let goes_on = |word: &&String| !is_in(word, list) && !is_in(word, TOWARDS) && *word != "from";
    let naming = |word: &'a String| (!is_in(word, FUNCTION_WORDS)).then_some(word.as_str());
    let side = |words: &mut dyn Iterator<Item = &'a String>| words.take_while(goes_on).filter_map(naming).collect();
    sentence.around(list).map(|(before, after)| (side(&mut before.iter().rev()), side(&mut after.iter()))).collect()
}
