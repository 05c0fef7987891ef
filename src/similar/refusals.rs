//! Pairs of questions that are never the same, however near their vectors are and whatever `confirm` would say.

use super::lexicon::*;
use super::sentence::{Sentence, is_unspaced};
use crate::matching::words::is_in;

/// An answer can echo or obey its asker's words, so few of them may reach someone who did not type them.
const MAX_FOREIGN_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// A number, currency, identifier, address or quotation differs.
    Fact,
    Negation,
    /// Two things have changed places, as in "from A to B".
    Direction,
    /// One asks who, when, where, why or how many, and the other does not.
    Asking,
    ForeignWords,
}

/// Why the answer to `earlier` must not be offered for `question`, if a rule says so.
pub fn refusal(question: &str, earlier: &str) -> Option<Refusal> {
    let (asked, earlier) = (&Sentence::read(question), &Sentence::read(earlier));
    let either_way = |differs: fn(&Sentence, &Sentence) -> bool| differs(asked, earlier) || differs(earlier, asked);
    if asked.facts != earlier.facts || either_way(lacks_acronym) {
        Some(Refusal::Fact)
    } else if negations(asked) != negations(earlier) || either_way(has_opposite) {
        Some(Refusal::Negation)
    } else if either_way(is_reversed) {
        Some(Refusal::Direction)
    } else if either_way(asks_more) {
        Some(Refusal::Asking)
    } else {
        (foreign_words(asked, earlier) > MAX_FOREIGN_WORDS).then_some(Refusal::ForeignWords)
    }
}

fn lacks_acronym(one: &Sentence, other: &Sentence) -> bool {
    one.acronyms.iter().any(|it| !other.has(it) && !other.has(&[it, "s"].concat()))
}

fn negations(sentence: &Sentence) -> usize {
    sentence.words.iter().filter(|word| is_in(word, NEGATIONS)).count()
}

fn has_opposite(one: &Sentence, other: &Sentence) -> bool {
    let count = |sentence: &Sentence, list: &str| sentence.words.iter().filter(|word| is_in(word, list)).count();
    let is_swapped =
        |(this, that): &(&str, &str)| count(one, this) > count(other, this) && count(other, that) > count(one, that);
    let negates = |word: &String| {
        let mut stems = NEGATING_PREFIXES.split(' ').filter_map(|prefix| word.strip_prefix(prefix));
        !other.has(word) && stems.any(|stem| stem.len() > 3 && other.has(stem))
    };
    OPPOSITES.iter().any(is_swapped) || one.words.iter().any(negates)
}

/// Whether two words that stand on either side of "to" or "than" in one stand the other way round in the other.
fn is_reversed(one: &Sentence, other: &Sentence) -> bool {
    let goes_to = |sentence, word| following(sentence, "to into").contains(word);
    let leaves_and_arrives = following(one, "from").iter().any(|word| goes_to(other, word) && !goes_to(one, word));
    let (pairs, others) = (sides(one), sides(other));
    let (rivals, other_rivals) = (following(one, "than"), following(other, "than"));
    let changes_rank = rivals.iter().any(|word| other.has(word) && !other_rivals.contains(word))
        && other_rivals.iter().any(|word| one.has(word));
    leaves_and_arrives
        || changes_rank
        || pairs.iter().any(|(left, right)| others.contains(&(right, left)) && !others.contains(&(left, right)))
}

/// The next word that names something, after each of these.
fn following<'a>(sentence: &'a Sentence, list: &str) -> Vec<&'a str> {
    pivots(sentence, list).filter_map(|(_, after)| naming(after.iter())).collect()
}

fn sides(sentence: &Sentence) -> Vec<(&str, &str)> {
    let around = pivots(sentence, "to into than before after over");
    around.filter_map(|(before, after)| Some((naming(before.iter().rev())?, naming(after.iter())?))).collect()
}

/// The words before and after each of these.
fn pivots<'a>(sentence: &'a Sentence, list: &str) -> impl Iterator<Item = (&'a [String], &'a [String])> {
    let places = sentence.words.iter().enumerate().filter(move |(_, word)| is_in(word, list));
    places.filter_map(|(at, _)| Some((sentence.words.get(..at)?, sentence.words.get(at + 1..)?)))
}

fn naming<'a>(mut words: impl Iterator<Item = &'a String>) -> Option<&'a str> {
    words.find(|word| !is_in(word, FUNCTION_WORDS)).map(String::as_str)
}

/// Whether one asks who, when, where, why or how many, and the other neither does nor names such a thing.
fn asks_more(one: &Sentence, other: &Sentence) -> bool {
    let kinds = asking(one).into_iter().zip(asking(other)).zip(ASKED_FOR);
    kinds.into_iter().any(|((asks, other_asks), nouns)| asks && !other_asks && !other.has_any(nouns))
}

fn asking(sentence: &Sentence) -> [bool; 5] {
    // In "is there a fee when I pay", it sets a condition. In "tell me when I pay", it asks.
    let asks_when = |(before, after): (&[String], &[String])| {
        let has_subject = after.first().is_some_and(|word| is_in(word, SUBJECTS) || word.ends_with("ing"));
        !has_subject || before.last().is_some_and(|word| is_in(word, BEFORE_QUESTION))
    };
    [
        sentence.has_any("who whom whose whos"),
        pivots(sentence, "when").any(asks_when) || sentence.has_pair("what", "time date day year"),
        sentence.has_any("where wheres"),
        sentence.has("why") || sentence.has_pair("how", "come"),
        sentence.has_pair("how", "many much"),
    ]
}

/// Words that are run together count as several, and so does a run of a script that has no spaces.
fn foreign_words(asked: &Sentence, earlier: &Sentence) -> usize {
    let foreign = earlier.words.iter().filter(|word| !is_in(word, FUNCTION_WORDS) && !asked.has(word));
    foreign.map(|word| word.chars().count().div_ceil(if is_unspaced(word) { 4 } else { 16 })).sum()
}
