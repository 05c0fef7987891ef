//! What is left of a person's text without the differences that cannot change its meaning.

use super::words::{self, Quotes, Unicode, is_ordinary};

/// Changing this list would change the keys of entries that are already stored.
const QUOTES: Quotes = &[('«', '»'), ('「', '」'), ('『', '』')];

/// The same for two texts that differ in wording alone.
pub fn of(typed: &str, unicode: Unicode) -> String {
    // In code, a table or a poem, every space and capital can matter.
    if typed.contains(['\n', '\r', '\t', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}', '`']) {
        return typed.into();
    }
    let mut words = words::split(typed, unicode.compose, QUOTES);
    for word in words.iter_mut().filter(|word| is_ordinary(word)) {
        word.make_ascii_lowercase();
        if !word.is_ascii() && word.contains(is_capital) {
            *word = word.chars().map(|it| if is_capital(it) { (unicode.lower_case)(it) } else { it.into() }).collect();
        }
    }
    let mut words = words.as_slice();
    if let [rest @ .., last] = words
        && !rest.is_empty()
        && last.chars().all(is_question_mark)
    {
        words = rest;
    }
    let Some((last, rest)) = words.split_last() else { return String::new() };
    let mut text = String::with_capacity(typed.len());
    for word in rest {
        text.extend([word, " "]);
    }
    text + without_closing(last)
}

/// The two ranges cover the title-case letters, such as `ǅ`, which `is_uppercase` misses.
fn is_capital(letter: char) -> bool {
    letter.is_uppercase() || matches!(letter, 'ǅ'..='ǲ' | 'ᾈ'..='ῼ')
}

fn is_question_mark(letter: char) -> bool {
    matches!(letter, '?' | '？' | '؟')
}

/// The last word without the punctuation that closes a sentence, and with any that may belong to the word.
fn without_closing(word: &str) -> &str {
    let bare = word.trim_end_matches(|it| is_question_mark(it) || matches!(it, '.' | '!' | ',' | '…' | '。' | '！'));
    let is_letters = !bare.bytes().any(|it| it.is_ascii() && !it.is_ascii_alphabetic() && !b"'-\"".contains(&it));
    match bare.chars().next_back() {
        Some(last) if is_letters && !last.is_numeric() && bare.chars().nth(1).is_some() => bare,
        // `5!`, `n!` and `0.9...` are not `5`, `n` and `0.9`.
        Some(last) if last.is_alphanumeric() || !last.is_ascii() || ")]\"'#+%".contains(last) => {
            let asked = word.trim_end_matches(is_question_mark);
            asked.strip_suffix(['.', ',', '。']).filter(|rest| !rest.ends_with('.')).unwrap_or(asked)
        }
        // As in `cd ..` or `x*?`.
        _ => word,
    }
}
