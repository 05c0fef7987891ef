//! How the rules read a caller's value.

use std::ops::Range;

/// An untrusted, dynamically typed value, read in place.
///
/// No method fails. A read that throws gives a value of no type, which is not `undefined`
/// either, so it can never pass for an absent field.
pub trait Value: Clone {
    fn of_text(text: &str) -> Self;
    /// [`Self::of_text`] for a text that is ASCII and short.
    fn of_name(name: &'static str) -> Self {
        Self::of_text(name)
    }

    fn is_undefined(&self) -> bool;
    fn is_null(&self) -> bool;
    fn boolean(&self) -> Option<bool>;
    fn number(&self) -> Option<f64>;
    /// A number or a bigint.
    fn is_numeric(&self) -> bool {
        self.number().is_some()
    }
    /// Strict equality: text by content, objects by identity.
    fn same(&self, other: &Self) -> bool;
    /// Whether this is the given text, which is ASCII and short.
    fn is(&self, name: &'static str) -> bool;

    /// The length of a string in UTF-16 units, known before it is copied.
    fn units(&self) -> Option<usize>;
    /// Whether a string is free of NUL and of unpaired surrogates.
    fn is_clean(&self) -> bool;
    /// A copy of a string. `None` if it has an unpaired surrogate: as U+FFFD it could merge two ids.
    fn string(&self) -> Option<String>;

    fn is_object(&self) -> bool;
    /// `undefined` if this is no object.
    fn field(&self, name: &'static str) -> Self;
    /// An array of the object's own property names, unless it is a built-in such as a `Map`.
    fn field_names(&self) -> Self;

    /// The length of an array.
    fn length(&self) -> Option<usize>;
    fn item(&self, index: usize) -> Self;
    /// The `Set` of an array's items.
    fn to_set(&self) -> Self;

    fn is_set(&self) -> bool;
    /// `None` if the `Set` gives no plain yes or no.
    fn has(&self, member: &Self) -> Option<bool>;

    fn is_map(&self) -> bool;
    fn get(&self, key: &Self) -> Self;
    /// Of a `Map` or a `Set`.
    fn first_key(&self) -> Self;

    /// The length of a `Uint8Array`.
    fn byte_length(&self) -> Option<usize>;
    /// A copy of a range of a `Uint8Array`.
    fn bytes(&self, range: Range<usize>) -> Option<Vec<u8>>;
    /// A range of a `Uint8Array`, which is not copied.
    fn slice(&self, range: Range<usize>) -> Self;

    /// JSON has no `undefined`, so other languages send `null` for a field that they leave out.
    fn is_nothing(&self) -> bool {
        self.is_undefined() || self.is_null()
    }

    /// The items of an array of at most `max`.
    fn items(&self, max: usize) -> Option<impl ExactSizeIterator<Item = Self>> {
        let length = self.length().filter(|length| *length <= max)?;
        Some((0..length).map(|index| self.item(index)))
    }

    /// The items of an array that `JSON.parse` made; none for anything else.
    fn each(&self) -> impl Iterator<Item = Self> {
        self.items(usize::MAX).into_iter().flatten()
    }
}
