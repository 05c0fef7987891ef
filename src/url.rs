//! The pieces of a URL and of a media type. The runtime has parsed and normalised the URL already.

/// `/ask?q=1` of `https://example.com/ask?q=1`.
pub fn without_origin(url: &str) -> &str {
    let after_scheme = url.split_once(':').and_then(|(_, rest)| rest.strip_prefix("//"));
    after_scheme.and_then(|rest| rest.get(rest.find('/')?..)).unwrap_or(url)
}

/// `/ask` of `https://example.com/ask?q=1`.
pub fn path_of(url: &str) -> &str {
    without_origin(url).split(['?', '#']).next().unwrap_or_default()
}

/// `text/html` of `text/html; charset=utf-8`.
pub fn media_type(value: &str) -> &str {
    value.split(';').next().unwrap_or_default().trim_ascii()
}

/// A name or a value of a query or a form, without its escapes.
pub fn decoded(text: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(&text.replace('+', " ")).collect()
}
