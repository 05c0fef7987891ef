//! A question, read for the things that a rephrasing must not change.

use super::lexicon::*;
use crate::matching::words::{self, core, is_in, is_ordinary, lower};

pub struct Sentence {
    /// In lower case, with "n't" as "not" and without other endings after an apostrophe.
    pub words: Vec<String>,
    /// Numbers, currencies, identifiers, addresses and quotations, in order.
    pub facts: Vec<String>,
    /// Words in capitals, such as `PTO`, which another person may type in lower case.
    pub acronyms: Vec<String>,
}

impl Sentence {
    pub fn read(typed: &str) -> Self {
        let mut sentence = Self { words: Vec::new(), facts: Vec::new(), acronyms: Vec::new() };
        for (position, word) in words::split(typed, str::to_owned).iter().enumerate() {
            let bare = core(word);
            let is_label =
                position > 0 && bare != "I" && bare.len() == 1 && bare.bytes().all(|it| it.is_ascii_uppercase());
            let stem = bare.strip_suffix("'s").or(bare.strip_suffix('s')).unwrap_or(bare);
            if stem.len() > 2 && stem.bytes().all(|it| it.is_ascii_uppercase()) {
                sentence.acronyms.push(lower(stem));
                sentence.add(&lower(bare));
            } else if is_label || bare == "May" && position > 0 || !is_ordinary(bare) && !is_unspaced(bare) {
                // `5!` is not `5`.
                let factorial = word.trim_end_matches(['?', '.']).ends_with('!') && bare.ends_with(char::is_numeric);
                sentence.facts.extend(
                    (!bare.is_empty() && bare != "-").then(|| [bare, if factorial { "!" } else { "" }].concat()),
                );
                // Each word of a quotation counts as one that its asker typed.
                sentence.words.extend(bare.split_whitespace().map(lower));
            } else {
                lower(bare).split('-').for_each(|part| sentence.add(part));
            }
        }
        sentence
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|it| it == word)
    }

    pub fn has_any(&self, list: &str) -> bool {
        self.words.iter().any(|word| is_in(word, list))
    }

    pub fn has_pair(&self, first: &str, seconds: &str) -> bool {
        self.words.windows(2).any(|pair| matches!(pair, [one, other] if one == first && is_in(other, seconds)))
    }

    fn add(&mut self, word: &str) {
        let is_negated = |verb: &str| verb.len() <= "should".len() && !verb.contains('\'');
        if word.strip_suffix("n't").is_some_and(is_negated) || is_in(word, RUN_TOGETHER) {
            return self.words.push("not".into());
        }
        word.split('\'')
            .enumerate()
            .filter(|(at, piece)| *at == 0 || !is_in(piece, ENDINGS))
            .for_each(|(_, piece)| self.add_piece(piece));
    }

    fn add_piece(&mut self, word: &str) {
        let before = self.words.last().map_or("", String::as_str);
        let singular = word.strip_suffix('s').unwrap_or(word);
        let unit = UNITS.split_ascii_whitespace().position(|it| it == word);
        if let Some(value) = unit.filter(|_| word != "one" || !is_in(before, BEFORE_PRONOUN_ONE)) {
            self.facts.push(value.to_string());
        } else if is_in(singular, NUMBERS) || is_in(singular, CURRENCIES) || is_in(word, "minus") {
            self.facts.push(singular.into());
        } else if is_in(word, STREETS) {
            self.facts.push([before, " ", word].concat());
        }
        self.words.extend((!word.is_empty()).then(|| word.into()));
    }
}

/// Whether this is a run of a script such as Thai or Chinese, whose marks would otherwise make it an identifier.
pub fn is_unspaced(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|it| matches!(it, '\u{e00}'..='\u{109f}' | '\u{3000}'..='\u{9fff}') && !it.is_numeric() && it != '฿')
}
