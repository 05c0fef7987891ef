use crate::plain::headers;
use crate::store::bytes;
use mayread::gate::receipt::Terms;
use mayread::http::cache_control::CacheControl;
use mayread::http::framing::Framing;
use mayread::http::request::Route;
use mayread::http::response::{Head, announces_receipt, is_outer_cache_header, judge_head};
use mayread::reason::Reason::{self, *};

fn head(status: usize, given: &[(&str, &str)]) -> Result<Head, Reason> {
    judge_head(status, &headers(given.iter().copied().collect()), &Route::new(&[], false, &[])).map_err(|it| it.reason)
}

#[test]
fn cache_control_is_read_in_any_case_and_spacing() {
    let all = CacheControl { no_store: true, no_cache: true, private: true, max_age: Some(5.0) };
    assert_eq!(CacheControl::parse("No-Store,, PRIVATE=\"x\" ,no-cache,s-maxage = \"5\", max-age=9"), all);
    assert_eq!(CacheControl::parse("public, x-no-store"), CacheControl::default());
    assert_eq!(CacheControl::parse("max-age=soon").max_age, Some(0.0));
}

#[test]
fn a_trailer_can_announce_the_receipt() {
    assert_eq!(["Server-Timing, Mayread-Receipt", "server-timing"].map(announces_receipt), [true, false]);
}

#[test]
fn a_status_or_header_can_prevent_storing() {
    assert_eq!(head(206, &[]).err(), Some(Status));
    for (header, reason) in [
        (("cache-control", "no-store"), Some(NoStore)),
        (("cache-control", "no-cache"), None),
        (("vary", "Accept, Origin, accept-encoding,"), None),
        (("vary", "accept, cookie"), Some(Vary)),
        (("vary", "*"), Some(Vary)),
        (("content-encoding", "Identity"), None),
        (("content-encoding", "zstd"), Some(Encoded)),
        (("x-thread-id", "1"), Some(ServerHistory)),
    ] {
        assert_eq!(head(200, &[header]).err(), reason, "{header:?}");
    }
}

#[test]
fn a_hit_is_sent_with_listed_headers_alone() {
    let events = "Text/Event-Stream ; charset=utf-8";
    let given = [("content-type", events), ("set-cookie", "a=1"), ("cache-control", "no-store, private, max-age=3")];
    let headers = vec![("content-type".into(), events.into())];
    let terms = Terms { private: true, max_age: Some(3.0), ..Terms::default() };
    assert_eq!(head(200, &given), Ok(Head { headers, framing: Framing::Events, terms }));
}

#[test]
fn the_media_type_gives_the_framing() {
    let types = ["application/json", "application/ld+json", "application/jsonl", "text/plain", ""];
    assert_eq!(types.map(Framing::of), [Framing::Json, Framing::Json, Framing::Lines, Framing::Other, Framing::Other]);
}

#[test]
fn a_stream_without_its_media_type_is_known_by_its_start() {
    let long = format!("{{\"a\":\"{}\"}}\n", "a".repeat(100_000));
    for (body, framing) in [
        ("\u{feff}\ndata: a", Framing::Events),
        (": ping", Framing::Events),
        ("{}\r\n{", Framing::Lines),
        (&long, Framing::Lines),
        ("{}", Framing::Other),
        ("{\n}\n", Framing::Other),
        ("The data: a\n", Framing::Other),
    ] {
        assert_eq!(Framing::Other.or_sniffed(&bytes(body.as_bytes())), framing, "{body:?}");
    }
    assert_eq!(Framing::Json.or_sniffed(&bytes(b"{}\n")), Framing::Json);
}

#[test]
fn headers_for_a_cache_further_out_are_known() {
    let names = ["cdn-cache-control", "surrogate-control", "cache-control"];
    assert_eq!(names.map(is_outer_cache_header), [true, true, false]);
}
