//! What a request's headers and cookies add to its key: all of them, but for those in [`unkeyed`] and in `ignore`.

use super::headers::{Headers, list};
use super::unkeyed;
use crate::json::Json;
use crate::matching::paths::HOST;
use crate::route::Route;
use crate::url::media_type;
use std::borrow::Cow;

/// These have a place in every key, whether or not a request has them.
const ALWAYS: [&str; 2] = ["accept", "content-type"];

/// A longer `Accept-Language` counts as it was written.
const MAX_LANGUAGES: usize = 64;

/// What stands before a cookie's name, in a key and in `ignore`.
pub const COOKIE: &str = "cookie.";

/// A header or a cookie that counts. One that [`ALWAYS`] or `vary` names may be absent.
pub struct Keyed<'a> {
    pub name: Cow<'a, str>,
    pub value: Option<Cow<'a, str>>,
}

/// In the order of the key. `credential` is the header that says who asks, and `host` that of the URL.
pub fn keyed<'a>(headers: &Headers<'a>, credential: &str, host: &str, route: &'a Route) -> Vec<Keyed<'a>> {
    let mut found = Vec::with_capacity(8);
    found.extend(ALWAYS.map(|name| Keyed { name: name.into(), value: None }));
    for name in &route.vary {
        entry(&mut found, name.into());
    }
    for &(name, value) in &headers.0 {
        let counted = match name {
            // A multipart boundary is random, so it stays out of the key. If the form ends up keyed by its raw bytes,
            // those contain the boundary anyway.
            "content-type" if route.rewrites && media_type(value).eq_ignore_ascii_case("multipart/form-data") => {
                Some(media_type(value).into())
            }
            _ if route.vary.iter().any(|it| it == name) => Some(value.into()),
            "cookie" if !route.ignores(name) => {
                for (name, value) in cookies(value).filter(|(name, _)| !unkeyed::is_cookie(name)) {
                    // Servers differ on which of two cookies with one name they take, so both count, in order.
                    if let Some(values) = entry(&mut found, [COOKIE, name].concat().into()) {
                        values.get_or_insert_default().to_mut().extend([value, ";"]);
                    }
                }
                None
            }
            _ if name == credential => None,
            "authorization" => Some(value.into()),
            _ => counted(name, value, host, route),
        };
        if let Some(counted) = counted
            && let Some(value) = entry(&mut found, name.into())
        {
            *value = Some(counted);
        }
    }
    found.retain(|it| !route.ignores(&it.name));
    found
}

/// The value under a name, which is added if it is new. After [`ALWAYS`], the names are kept sorted.
fn entry<'a, 'b>(found: &'b mut Vec<Keyed<'a>>, name: Cow<'a, str>) -> Option<&'b mut Option<Cow<'a, str>>> {
    let sorted_position =
        || ALWAYS.len() + found.get(ALWAYS.len()..).unwrap_or_default().partition_point(|it| it.name < name);
    let position = ALWAYS.iter().position(|it| *it == name).unwrap_or_else(sorted_position);
    if found.get(position).is_none_or(|it| it.name != name) {
        found.insert(position, Keyed { name, value: None });
    }
    found.get_mut(position).map(|it| &mut it.value)
}

/// Whether two requests with one key had the same value of a header that a response's `Vary` names.
pub fn is_in_key(name: &str, route: &Route) -> bool {
    name != "*" && (!unkeyed::is_header(name) || route.vary.iter().any(|it| it == name))
}

/// What counts of a header, if anything does.
fn counted<'a>(name: &str, value: &'a str, host: &str, route: &Route) -> Option<Cow<'a, str>> {
    // A framework may build the URL from its own address. These headers are then the only sign of which tenant's site
    // was asked, so they count when they differ from the URL's host.
    let other_host = |it: &str| !route.ignores(HOST) && !it.eq_ignore_ascii_case(host);
    let kept = match name {
        "host" | "x-forwarded-host" => return other_host(value).then(|| value.into()),
        "forwarded" => {
            let hosts = value.split([',', ';']).filter_map(|it| it.trim_ascii().split_once('='));
            let hosts = hosts.filter(|(name, _)| name.eq_ignore_ascii_case("host")).map(|it| it.1.trim_matches('"'));
            hosts.filter(|it| other_host(it)).collect::<Vec<_>>().join(",")
        }
        "accept-language" => languages(value).join(","),
        // On Lambda, the rest of it is about the connection and the attempt.
        "x-amzn-request-context" => {
            let context = Json::parse(value);
            ["stage", "authorizer"].map(|name| context.root().field(name).raw()).concat()
        }
        "baggage" => {
            let is_own = |member: &&str| !unkeyed::is_baggage(member.split('=').next().unwrap_or_default());
            value.split(',').map(str::trim_ascii).filter(is_own).collect::<Vec<_>>().join(",")
        }
        _ => return (!unkeyed::is_header(name)).then(|| value.into()),
    };
    Some(Cow::from(kept)).filter(|kept| !kept.is_empty() || value.is_empty())
}

/// The tags in order of preference. Node's `fetch` sends `*`, which says no more than no header does.
fn languages(header: &str) -> Vec<String> {
    let mut tags: Vec<(u16, String)> = Vec::new();
    for item in list(header).filter(|_| header.trim_ascii() != "*").take(MAX_LANGUAGES) {
        // A tag that is refused with a weight of 0, or whose weight is no number, counts as it was written.
        let weighed =
            item.split_once(';').and_then(|(tag, weight)| Some((thousandths(weight)?, tag.trim_ascii().into())));
        let (weight, tag) = weighed.unwrap_or_else(|| (if item.contains(';') { 0 } else { 1000 }, item.clone()));
        tags.insert(tags.partition_point(|(earlier, _)| *earlier >= weight), (weight, tag));
    }
    if tags.len() == MAX_LANGUAGES { vec![header.into()] } else { tags.into_iter().map(|(_, tag)| tag).collect() }
}

/// 800 for `q=0.8`.
fn thousandths(weight: &str) -> Option<u16> {
    let number = weight.trim_ascii().strip_prefix("q=")?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = [whole, fraction, "000".get(fraction.len()..)?].concat();
    digits.parse().ok().filter(|weight| (1..=1000).contains(weight))
}

/// Each cookie's name and value. One with no name has the empty name.
pub fn cookies(header: &str) -> impl Iterator<Item = (&str, &str)> {
    // Some servers also end a cookie at a space or a comma, and read `_ga=1 plan=pro` as two cookies. So `plan=pro` is
    // also given as a cookie with no name, and stays in the key although `_ga` is left out.
    let pieces = header.split(';').map(str::trim_ascii).filter(|piece| !piece.is_empty());
    pieces.flat_map(|piece| {
        let (name, value) = piece.split_once('=').unwrap_or(("", piece));
        let hidden = value.split_once([' ', '\t', ',']).filter(|(_, rest)| rest.contains('='));
        [Some((name.trim_ascii(), value)), hidden.map(|(_, rest)| ("", rest))].into_iter().flatten()
    })
}
