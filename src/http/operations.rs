//! One URL for many operations. Some of those write, and a hit would skip the write.

use crate::json::Node;
use crate::json::spelling::words;
use crate::reason::{Reason, Refusal};

/// A Server Action of Next.js, and the headers by which a POST stands for another method.
const HEADERS: [&str; 4] = ["next-action", "x-http-method", "x-http-method-override", "x-method-override"];

pub fn judge_header(name: &str) -> Result<(), Refusal> {
    if HEADERS.contains(&name) {
        Err(refusal(&["the header \"", name, "\" chooses an operation"].concat()))
    } else {
        Ok(())
    }
}

/// `places` are the request's query and its body, each as JSON. A body that is no JSON comes as `text`.
pub fn judge(path: &str, places: [Node; 2], text: &str) -> Result<(), Refusal> {
    let mut is_graphql = words(path).any(|word| ["graphql", "gql"].iter().any(|it| word.eq_ignore_ascii_case(it)));
    let mut documents = vec![only_queries(text)];
    // Both protocols allow a batch.
    for call in places.into_iter().flat_map(|place| place.items().chain([place])) {
        let has = |name| !call.field(name).is_nothing();
        if has("jsonrpc") || (has("method") && has("params")) || call.members().any(|(name, _)| name == "_method") {
            return Err(refusal("the body is a call of JSON-RPC, or names a method"));
        }
        let before = documents.len();
        // A server may take either of two members with one name.
        let queries = call.members().filter(|(name, _)| name.eq_ignore_ascii_case("query"));
        documents.extend(queries.map(|(_, query)| only_queries(&query.word())).filter(Option::is_some));
        // A persisted operation comes by name with no text, and an upload hides its operations in a field. Either may
        // write.
        let is_named = has("operation_name") || !call.field("extensions").field("persisted_query").is_absent();
        if (is_named && documents.len() == before) || (has("operations") && has("map")) {
            documents.push(Some(false));
        }
        is_graphql |= is_named;
    }
    let mut documents = documents.into_iter().flatten().peekable();
    if (is_graphql && documents.peek().is_none()) || !documents.all(|only_queries| only_queries) {
        return Err(refusal("the request is GraphQL, and not plainly a query"));
    }
    Ok(())
}

/// Whether a GraphQL document has queries and fragments alone. `None` for other text, such as a person's question.
fn only_queries(text: &str) -> Option<bool> {
    let mut rest = text.trim_start_matches('\u{feff}');
    let (mut depth, mut begins_definition, mut only_queries, mut definitions) = (0usize, true, true, 0);
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        match letter {
            '#' => length = rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '"' => length = string_length(rest.as_bytes()),
            '{' | '(' => (depth, begins_definition) = (depth + 1, false),
            '}' | ')' => {
                depth = depth.saturating_sub(1);
                begins_definition = depth == 0 && letter == '}';
                definitions += usize::from(begins_definition);
            }
            _ if begins_definition && !(letter.is_whitespace() || matches!(letter, ',' | '\u{feff}')) => {
                match rest.split(|it: char| !it.is_ascii_alphanumeric()).next() {
                    Some("query" | "fragment") => {}
                    Some("mutation" | "subscription") => only_queries = false,
                    _ => break,
                }
                begins_definition = false;
            }
            _ => {}
        }
        rest = rest.get(length..).unwrap_or_default();
    }
    (definitions > 0).then_some(only_queries)
}

/// The length of the string or block string that `text` begins with.
fn string_length(text: &[u8]) -> usize {
    let quotes: &[u8] = if text.starts_with(b"\"\"\"") { b"\"\"\"" } else { b"\"" };
    let mut at = quotes.len();
    while let Some(rest @ [first, after @ ..]) = text.get(at..) {
        if rest.starts_with(quotes) {
            return at + quotes.len();
        }
        // In a block string, a backslash escapes nothing but its three quotes.
        let escapes = *first == b'\\' && (quotes.len() == 1 || after.starts_with(quotes));
        at += if escapes { 1 + quotes.len() } else { 1 };
    }
    text.len()
}

fn refusal(detail: &str) -> Refusal {
    Refusal { reason: Reason::ManyOperations, detail: Some(detail.into()), name: None }
}
