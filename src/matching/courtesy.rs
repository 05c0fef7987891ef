//! An opening or closing greeting, please or thanks, in English.
//!
//! The same words can be what a question is about, as in "hello world in Rust" or "how do you say thank you". So they
//! are left out only where the words around them show that they are not.

use super::words::{core, is_in};

/// Each before any that it begins with.
const GREETINGS: [&str; 9] =
    ["hi there", "hello there", "hey there", "hi", "hello", "hey", "good morning", "good afternoon", "good evening"];
const THANKS: [&str; 10] = [
    "thank you very much",
    "thank you so much",
    "thank you in advance",
    "thanks in advance",
    "thanks a lot",
    "thanks so much",
    "many thanks",
    "thank you",
    "thanks",
    "thx",
];
const PLEASE: [&str; 3] = ["please", "pls", "plz"];

/// A text with one of these may be about words.
const ABOUT_WORDS: &str = "translate translation spell pronounce define repeat echo word phrase song sang sings lyrics polite greeting rewrite";
/// So may one that has a word of the first list, and then one of the second.
const ABOUT_WORDS_PAIRS: [(&str, &str); 2] = [
    ("to you i we", "say"),
    (
        "in into",
        "arabic chinese dutch english french german greek hebrew hindi indonesian italian japanese korean latin
        mandarin polish portuguese russian spanish swedish thai turkish vietnamese",
    ),
];
/// With no comma, a greeting is one if a question begins after it.
const BEGINS_QUESTION: &str =
    "what what's whats who who's when where where's why how which can could would will do does did
    is are am may should i i'm i'd my please pls tell show give list explain summarize summarise";
/// After one of these, "please" or "thanks" completes the sentence.
const NEEDS_MORE: &str =
    "say says said saying write send give express mean means is to for of a an the and or than with no you we they i";

/// The words of a text without its courtesies, unless that is all there is.
pub fn without(all: &[String]) -> &[String] {
    let mut words = all;
    while let Some(rest) = after_opening(words).or_else(|| before_closing(words)) {
        words = rest;
    }
    let stays = words.len() == all.len() || words.iter().all(|word| core(word).is_empty()) || is_about_words(all);
    if stays { all } else { words }
}

fn is_about_words(words: &[String]) -> bool {
    let is_pair = |(one, next): (&String, &String)| {
        ABOUT_WORDS_PAIRS.iter().any(|(ones, nexts)| is_in(one, ones) && is_in(core(next), nexts))
    };
    words.iter().any(|word| is_in(core(word), ABOUT_WORDS)) || words.iter().zip(words.iter().skip(1)).any(is_pair)
}

fn after_opening(words: &[String]) -> Option<&[String]> {
    phrases().find_map(|phrase| {
        let (start, rest) = words.split_at_checked(length(phrase))?;
        is_phrase(start, phrase).then_some(())?;
        let next = rest.first().map(|word| core(word));
        let is_apart =
            start.last().is_some_and(|word| ends_clause(word)) || next.is_none_or(|it| is_in(it, BEGINS_QUESTION));
        (is_apart || PLEASE.contains(&phrase)).then_some(rest)
    })
}

fn before_closing(words: &[String]) -> Option<&[String]> {
    phrases().find_map(|phrase| {
        let (rest, end) = words.split_at_checked(words.len().checked_sub(length(phrase))?)?;
        let before = rest.last().filter(|_| is_phrase(end, phrase))?;
        let is_added = !GREETINGS.contains(&phrase) && !is_in(before, NEEDS_MORE) && !before.ends_with(':');
        (ends_clause(before) || is_added).then_some(rest)
    })
}

fn phrases() -> impl Iterator<Item = &'static str> {
    GREETINGS.into_iter().chain(THANKS).chain(PLEASE)
}

fn length(phrase: &str) -> usize {
    1 + phrase.bytes().filter(|byte| *byte == b' ').count()
}

fn is_phrase(words: &[String], phrase: &str) -> bool {
    words.iter().map(|word| word.trim_end_matches([',', '.', '!', '?'])).eq(phrase.split(' '))
}

fn ends_clause(word: &str) -> bool {
    word.ends_with([',', '.', '!', '?'])
}
