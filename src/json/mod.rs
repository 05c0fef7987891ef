//! JSON, read in place. A body is copied into the module once, which costs far less than a call to
//! JavaScript for each of its fields.

mod parse;
pub mod spelling;
pub mod write;

use crate::ids::Ids;
pub use spelling::spelt_like;
use std::borrow::Cow;

use std::ops::Range;

/// A JSON text, with the place of each value and name in it.
pub struct Json<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

#[derive(Clone, Copy)]
struct Token {
    start: usize,
    end: usize,
    /// The position of the next token that is not inside this one.
    after: usize,
    /// Whether it is a string with no escape in it.
    is_plain: bool,
    /// The [`spelling::mark`] of a name, or for an object those of all its names.
    marks: u32,
}

/// A value in a [`Json`], or the absence of one.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    json: &'a Json<'a>,
    position: usize,
}

/// The items of an array, or the names and values of an object in turn.
pub struct Children<'a> {
    next: Node<'a>,
    end: usize,
}

impl<'a> Json<'a> {
    /// Text that is not JSON gives a root that is absent.
    pub fn parse(text: &'a str) -> Self {
        Self { text, tokens: parse::tokens(text.as_bytes()).unwrap_or_default() }
    }

    pub fn root(&self) -> Node<'_> {
        Node { json: self, position: 0 }
    }

    /// Whether an object at any depth has two members with one name.
    pub fn repeats_a_name(&self) -> bool {
        (0..self.tokens.len()).any(|position| {
            let names: Vec<_> = Node { json: self, position }.members().map(|(name, _)| name).collect();
            names.iter().map(AsRef::as_ref).collect::<Ids>().list().len() < names.len()
        })
    }

    /// The text, with quotes around each whole number that a 64-bit float cannot hold.
    pub fn with_long_numbers_quoted(&self) -> String {
        let (mut written, mut from) = (String::new(), 0);
        for token in &self.tokens {
            let raw = self.text.get(token.start..token.end).unwrap_or_default();
            let digits = raw.strip_prefix('-').unwrap_or(raw);
            if digits.bytes().all(|it| it.is_ascii_digit()) && !digits.parse::<u64>().is_ok_and(|it| it < 1 << 53) {
                written.extend([self.text.get(from..token.start).unwrap_or_default(), "\"", raw, "\""]);
                from = token.end;
            }
        }
        written + self.text.get(from..).unwrap_or_default()
    }
}

impl<'a> Node<'a> {
    /// The value as it is written. Empty if it is absent.
    pub fn raw(self) -> &'a str {
        let token = self.json.tokens.get(self.position);
        token.and_then(|token| self.json.text.get(token.start..token.end)).unwrap_or_default()
    }

    pub fn is_absent(self) -> bool {
        self.position >= self.json.tokens.len()
    }

    /// Whether the value is absent or `null`. Many languages send `null` for a field that they leave out.
    pub fn is_nothing(self) -> bool {
        matches!(self.raw(), "" | "null")
    }

    pub fn is_object(self) -> bool {
        self.starts_with(b'{')
    }

    pub fn is_array(self) -> bool {
        self.starts_with(b'[')
    }

    pub fn is_text(self) -> bool {
        self.starts_with(b'"')
    }

    pub fn boolean(self) -> Option<bool> {
        self.raw().parse().ok()
    }

    /// A string, in which an unpaired surrogate becomes U+FFFD.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let token = self.json.tokens.get(self.position)?;
        let inside = || self.json.text.get(token.start + 1..token.end - 1);
        match token.is_plain {
            true => inside().map(Cow::from),
            false => self.starts_with(b'"').then(inside)?.map(|inside| parse::unescape(inside).into()),
        }
    }

    /// A string, or `""` for any other value.
    pub fn word(self) -> Cow<'a, str> {
        self.text().unwrap_or_default()
    }

    /// None for a value that is no array.
    pub fn items(self) -> Children<'a> {
        self.children(self.is_array())
    }

    /// Names and values. None for a value that is no object.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut children = self.children(self.is_object());
        std::iter::from_fn(move || Some((children.next()?.word(), children.next()?)))
    }

    /// The [`spelling::mark`]s of its names.
    pub fn marks(self) -> u32 {
        self.json.tokens.get(self.position).map_or(0, |token| token.marks)
    }

    /// The last member whose name is [`spelt_like`] this one.
    pub fn field(self, name: &str) -> Self {
        let mark = spelling::mark(name.as_bytes());
        let position = match self.json.tokens.get(self.position) {
            Some(object) if object.marks & mark != 0 && self.is_object() => self.find_field(name, mark, object.after),
            _ => usize::MAX,
        };
        Self { position, ..self }
    }

    fn find_field(self, name: &str, mark: u32, end: usize) -> usize {
        let (mut position, mut found) = (self.position + 1, usize::MAX);
        while let Some([own, value, ..]) = self.json.tokens.get(position..end) {
            if own.marks & mark != 0 && spelt_like(&Self { position, ..self }.word(), name) {
                found = position + 1;
            }
            position = value.after;
        }
        found
    }

    /// Each value at a path such as `choices[].delta`, where `[]` stands for each item of an array.
    pub fn at(self, path: &str) -> Vec<Self> {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        match step.strip_suffix("[]") {
            _ if self.is_absent() => Vec::new(),
            _ if path.is_empty() => vec![self],
            Some(name) => self.field(name).items().flat_map(|item| item.at(rest)).collect(),
            None => self.field(step).at(rest),
        }
    }

    /// The numbers that it holds, at any depth.
    pub fn numbers(self) -> impl Iterator<Item = Self> {
        let end = self.json.tokens.get(self.position).map_or(0, |token| token.after);
        let inside = (self.position..end).map(move |position| Self { position, ..self });
        inside.filter(|it| it.raw().starts_with(|first: char| first == '-' || first.is_ascii_digit()))
    }

    /// Where it lies in the text.
    pub fn range(self) -> Range<usize> {
        self.json.tokens.get(self.position).map_or(0..0, |token| token.start..token.end)
    }

    /// Anything but nothing, `false`, 0, and an empty text, array or object.
    pub fn is_set(self) -> bool {
        let is_empty = (self.is_array() || self.is_object()) && self.children(true).next().is_none();
        !(is_empty || matches!(self.raw(), "" | "null" | "false" | "0" | "\"\""))
    }

    fn starts_with(self, byte: u8) -> bool {
        self.json
            .tokens
            .get(self.position)
            .is_some_and(|token| self.json.text.as_bytes().get(token.start) == Some(&byte))
    }

    fn children(self, wanted: bool) -> Children<'a> {
        let end = self.json.tokens.get(self.position).filter(|_| wanted).map_or(0, |token| token.after);
        Children { next: Self { position: self.position.saturating_add(1), ..self }, end }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let child = Some(self.next).filter(|child| child.position < self.end)?;
        self.next.position = child.json.tokens.get(child.position)?.after;
        Some(child)
    }
}
