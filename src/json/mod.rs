//! JSON, read in place. A body is copied into the module once, which costs far less than a call to
//! JavaScript for each of its fields.

mod parse;
pub mod spelling;
pub mod write;

pub use spelling::spelt_like;
use std::borrow::Cow;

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

    /// Other languages send `null` for a field that they leave out.
    pub fn is_nothing(self) -> bool {
        matches!(self.raw(), "" | "null")
    }

    pub fn is_object(self) -> bool {
        self.bytes().first() == Some(&b'{')
    }

    pub fn is_array(self) -> bool {
        self.bytes().first() == Some(&b'[')
    }

    pub fn boolean(self) -> Option<bool> {
        self.raw().parse().ok()
    }

    /// A string, in which an unpaired surrogate becomes U+FFFD.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.raw().strip_prefix('"')?.strip_suffix('"')?;
        Some(if inside.bytes().any(|byte| byte == b'\\') { parse::unescape(inside).into() } else { inside.into() })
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

    /// The last member whose name is [`spelt_like`] this one.
    pub fn field(self, name: &str) -> Self {
        let (mut children, mut found) = (self.children(self.is_object()), Self { position: usize::MAX, ..self });
        while let (Some(own), Some(value)) = (children.next(), children.next()) {
            if own.may_begin_like(name) && spelt_like(&own.word(), name) {
                found = value;
            }
        }
        found
    }

    /// Rules most names out by their first letter, before they are unescaped.
    fn may_begin_like(self, name: &str) -> bool {
        match (self.bytes(), name.as_bytes()) {
            ([_, own, ..], [first @ b'a'..=b'z', ..]) if own.is_ascii_alphabetic() => {
                own.to_ascii_lowercase() == *first
            }
            _ => true,
        }
    }

    fn bytes(self) -> &'a [u8] {
        let token = self.json.tokens.get(self.position);
        token.and_then(|token| self.json.text.as_bytes().get(token.start..token.end)).unwrap_or_default()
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
