//! A person's text as words. Quoted text stays inside one word, exactly as it was typed.

/// Gives a text in Unicode's NFC.
pub type Compose = fn(&str) -> String;

/// The functions that need Unicode's large tables. The JavaScript host supplies them, which keeps the module small.
#[derive(Clone, Copy)]
pub struct Unicode {
    pub compose: Compose,
    pub lower_case: fn(char) -> String,
}

/// Marks that open and close a quotation, beside those that do both.
pub type Quotes = &'static [(char, char)];

const MAX_RUN_BYTES: usize = 1024;

/// What may stand around a word in a sentence, and is no part of it.
const BEFORE: [char; 4] = ['(', '[', '¿', '¡'];
const AFTER: [char; 13] = [',', ';', ':', '.', '?', '!', ')', ']', '…', '？', '！', '。', '؟'];

pub fn split(text: &str, compose: Compose, quotes: Quotes) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut rest = text;
    while !rest.is_empty() {
        let (plain, quoted) = rest.split_at_checked(opening(rest, quotes).unwrap_or(rest.len())).unwrap_or((rest, ""));
        let composed = is_worth_composing(plain).then(|| compose(plain));
        for letter in composed.as_deref().unwrap_or(plain).chars() {
            match words.last_mut() {
                Some(word) if !letter.is_whitespace() => word.push(straight(letter)),
                Some(word) if word.is_empty() => {}
                _ => words.push(String::new()),
            }
        }
        rest = words.last_mut().map_or("", |word| take_quoted(quoted, word, quotes));
    }
    words.pop_if(|word| word.is_empty());
    words
}

/// NFC takes quadratic time on a long run of combining marks. So a text with a long run of non-ASCII bytes stays as it
/// was typed.
fn is_worth_composing(text: &str) -> bool {
    !text.is_ascii() && text.as_bytes().split(u8::is_ascii).all(|run| run.len() <= MAX_RUN_BYTES)
}

/// A word without the punctuation around it.
pub fn core(word: &str) -> &str {
    word.trim_start_matches(BEFORE).trim_end_matches(AFTER)
}

/// Whether a word has no capital after its first letter, no digit, and no symbol but an apostrophe or a hyphen.
pub fn is_ordinary(word: &str) -> bool {
    let mut letters = core(word).chars();
    letters.next().is_some_and(char::is_alphabetic)
        && letters.all(|it| matches!(it, '\'' | '-') || it.is_alphabetic() && !it.is_uppercase())
}

pub fn lower(word: &str) -> String {
    word.chars().flat_map(char::to_lowercase).collect()
}

/// Whether a word is among those of a list, which are parted by spaces.
pub fn is_in(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it == word)
}

fn straight(letter: char) -> char {
    match letter {
        '“' | '”' | '„' => '"',
        '‘' | '’' | '‚' => '\'',
        other => other,
    }
}

/// Where the next quotation begins. After a letter `'` is an apostrophe, and after a digit `"` is inches.
fn opening(text: &str, quotes: Quotes) -> Option<usize> {
    let mut before = ' ';
    text.char_indices().find_map(|(at, letter)| {
        let before = std::mem::replace(&mut before, letter);
        let opens = match straight(letter) {
            '"' => !before.is_ascii_digit(),
            // A combining accent is not alphanumeric, but belongs to a letter, so a `'` after it is an apostrophe too.
            '\'' => !before.is_alphanumeric() && !('\u{300}'..='\u{36f}').contains(&before),
            other => other == '`' || quotes.iter().any(|it| it.0 == other),
        };
        opens.then_some(at)
    })
}

/// Moves the quotation at the start of `text` to `word`, and gives the rest. One that is not closed runs to the end.
fn take_quoted<'a>(text: &'a str, word: &mut String, quotes: Quotes) -> &'a str {
    let mut letters = text.chars();
    let Some(opener) = letters.next().map(straight) else { return "" };
    let closer = quotes.iter().find(|it| it.0 == opener).map_or(opener, |it| it.1);
    word.push(opener);
    while let Some(letter) = letters.next() {
        let is_apostrophe = closer == '\'' && letters.as_str().starts_with(char::is_alphanumeric);
        if straight(letter) == closer && !is_apostrophe {
            word.push(closer);
            break;
        }
        word.push(letter);
    }
    letters.as_str()
}
