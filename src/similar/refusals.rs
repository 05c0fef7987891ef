//! Pairs of questions that are never the same, however near their vectors are and whatever `confirm` would say.

use super::direction::is_reversed;
use super::lexicon::*;
use super::sentence::{Sentence, singular};
use super::spacing::{Segment, needs_segmenter};
use crate::matching::words::is_in;

/// How many words the earlier question may have that the new one lacks. An answer can echo or obey its asker's words,
/// and the new reader never typed those.
const MAX_FOREIGN_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// A number, unit, date, currency, identifier, address or quotation differs.
    Fact,
    Negation,
    /// Two things have changed places, as in "from A to B".
    Direction,
    /// One asks who, when, where, why or how many, and the other does not.
    Asking,
    ForeignWords,
}

/// Why the answer to `earlier` must not be offered for `question`, if a rule says so.
pub fn refusal(question: &str, earlier: &str, segment: Segment) -> Option<Refusal> {
    let (asked, earlier) = (&Sentence::read(question, segment), &Sentence::read(earlier, segment));
    let either_way = |differs: fn(&Sentence, &Sentence) -> bool| differs(asked, earlier) || differs(earlier, asked);
    // A period that just one of them names is often implied, as in "how many days of leave" and "how much leave".
    let swaps_period = lacks_period(asked, earlier) && lacks_period(earlier, asked);
    if asked.facts != earlier.facts || swaps_period || swaps_unit(asked, earlier) || either_way(lacks_acronym) {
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

fn lacks_period(one: &Sentence, other: &Sentence) -> bool {
    one.periods.iter().any(|it| !other.periods.contains(it))
}

/// Any word that names something counts as a unit after a number, so no list of units is needed.
fn swaps_unit(one: &Sentence, other: &Sentence) -> bool {
    one.units().zip(other.units()).any(|units| matches!(units, (Some(a), Some(b)) if singular(a) != singular(b)))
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

/// Whether one asks who, when, where, why or how many, and the other neither does nor names such a thing.
fn asks_more(one: &Sentence, other: &Sentence) -> bool {
    let kinds = asking(one).into_iter().zip(asking(other)).zip(ASKED_FOR);
    kinds.into_iter().any(|((asks, other_asks), nouns)| asks && !other_asks && !other.has_any(nouns))
}

fn asking(sentence: &Sentence) -> [bool; 5] {
    // In "is there a fee when I pay", "when" sets a condition. In "tell me when I pay", it asks for a time.
    let asks_when = |(before, after): (&[String], &[String])| {
        let has_subject = after.first().is_some_and(|word| is_in(word, SUBJECTS) || word.ends_with("ing"));
        !has_subject || before.last().is_some_and(|word| is_in(word, BEFORE_QUESTION))
    };
    [
        sentence.has_any("who whom whose whos"),
        sentence.around("when").any(asks_when) || sentence.has_pair("what", "time date day year"),
        sentence.has_any("where wheres"),
        sentence.has("why") || sentence.has_pair("how", "come"),
        sentence.has_pair("how", "many much"),
    ]
}

/// Counts the words of `earlier` that `asked` lacks, apart from function words. A very long word counts as several,
/// since it may be words run together. A word from the segmenter counts as a half, because the segmenter also splits
/// off endings and particles, and no list here tells those from real words.
fn foreign_words(asked: &Sentence, earlier: &Sentence) -> usize {
    let foreign = earlier.words.iter().filter(|word| !is_in(word, FUNCTION_WORDS) && !asked.has(word));
    let halves = |word: &String| match word.chars().count() {
        letters if word.chars().all(needs_segmenter) => letters.div_ceil(8),
        letters => 2 * letters.div_ceil(16),
    };
    foreign.map(halves).sum::<usize>().div_ceil(2)
}
