use crate::{headers, lines, route};
use mayread::framing::Framing;
use mayread::gate::receipt::Terms;
use mayread::http::response::{ResponseHead, ResponseVerdict, Storable, judge_response};
use mayread::reason::Reason::{self, *};
use serde_json::json;

fn verdict(status: usize, given: &[(&str, &str)]) -> ResponseVerdict {
    judge_response(&ResponseHead { status, headers: lines(given) }, &route(json!({})))
}

fn head(status: usize, given: &[(&str, &str)]) -> Result<Storable, Reason> {
    let ResponseVerdict { storable, refusal, .. } = verdict(status, given);
    storable.ok_or_else(|| refusal.unwrap().reason)
}

#[test]
fn cache_control_is_read_in_any_case_and_spacing() {
    let terms = |value| head(200, &[("cache-control", value)]).map(|it| (it.terms.private, it.terms.max_age));
    assert_eq!(terms(",, PRIVATE=\"x\" ,no-cache,s-maxage = \"12\", max-age=9, max-age=10"), Ok((true, Some(9.0))));
    assert_eq!(terms("public, x-no-store"), Ok((false, None)));
    assert_eq!(terms("max-age=soon"), Ok((false, Some(0.0))));
    assert_eq!(terms("No-Store"), Err(NoStore));
}

#[test]
fn a_trailer_can_announce_the_receipt() {
    let announces = |names| verdict(200, &[("trailer", names)]).has_trailer;
    assert_eq!(["Server-Timing, Mayread-Receipt", "server-timing"].map(announces), [true, false]);
}

#[test]
fn a_status_or_header_can_prevent_storing() {
    assert_eq!(head(206, &[]).err(), Some(Status));
    for (header, reason) in [
        (("cache-control", "no-store"), Some(NoStore)),
        (("cache-control", "no-cache"), None),
        (("vary", "Accept, Origin, accept-encoding,"), None),
        (("vary", "access-control-request-method, rsc, next-router-state-tree, Next-Url"), None),
        (("vary", "accept, cookie"), None),
        (("vary", "accept, user-agent"), Some(Vary)),
        (("vary", "*"), Some(Vary)),
        (("content-encoding", "Identity"), None),
        (("content-encoding", "zstd"), Some(Encoded)),
        (("x-thread-id", "1"), Some(ServerHistory)),
    ] {
        assert_eq!(head(200, &[header]).err(), reason, "{header:?}");
    }
}

#[test]
fn a_hit_is_sent_with_no_cookie_and_a_shared_one_with_listed_headers_alone() {
    let (events, own) = (("content-type", "Text/Event-Stream ; charset=utf-8"), ("x-greeting", "Ann"));
    let given = [events, own, ("set-cookie", "a=1"), ("cache-control", "no-store, private, max-age=3")];
    let terms = Terms { private: true, max_age: Some(3.0), ..Terms::default() };
    assert_eq!(
        head(200, &given),
        Ok(Storable { own_headers: headers(&[events, own]), shared_headers: headers(&[events]), terms })
    );
}

#[test]
fn the_media_type_gives_the_framing() {
    let types = ["application/json", "application/ld+json", "application/jsonl", "text/plain", ""];
    assert_eq!(types.map(Framing::of), [Framing::Json, Framing::Json, Framing::Lines, Framing::Other, Framing::Other]);
}

#[test]
fn a_stream_without_its_media_type_is_known_by_its_start() {
    let long = format!("{{\"a\":\"{}\"}}\n{{", "a".repeat(100_000));
    for (body, framing) in [
        ("\ndata: a", Framing::Events),
        (": ping", Framing::Events),
        ("{}\r\n{", Framing::Lines),
        (&long, Framing::Lines),
        ("0:\"a\"", Framing::Coded),
        ("0:30 is late", Framing::Other),
        ("{a}\nb", Framing::Other),
        ("{}\n", Framing::Other),
        ("{\n}\n", Framing::Other),
        ("The data: a\n", Framing::Other),
    ] {
        assert_eq!(Framing::Other.or_sniffed(body), framing, "{body:?}");
    }
    assert_eq!(["{}\n", "{}\n{}\n"].map(|it| Framing::Json.or_sniffed(it)), [Framing::Json, Framing::Lines]);
}

#[test]
fn headers_for_a_cache_further_out_are_known() {
    let names = ["cdn-cache-control", "surrogate-control", "cache-control"];
    assert_eq!(verdict(200, &names.map(|name| (name, "max-age=9"))).outer_cache_headers, names[..2]);
}

#[test]
fn an_answer_lives_as_long_as_rfc_9111_says() {
    const DATE: (&str, &str) = ("date", "Sun, 06 Nov 1994 08:49:37 GMT");
    const EVENTS: (&str, &str) = ("content-type", "text/event-stream");
    const AT: f64 = 784_111_777_000.0;
    let life = |given: &[(&str, &str)]| head(200, given).map(|it| (it.terms.max_age, it.terms.expires_at)).unwrap();
    let control = |value| ("cache-control", value);
    assert_eq!(life(&[control("max-age=0, s-maxage=300")]), (Some(300.0), None));
    assert_eq!(life(&[control("private, max-age=5, s-maxage=300")]), (Some(5.0), None));
    assert_eq!(life(&[control("max-age=60"), ("age", "50, 7"), ("expires", "0")]), (Some(10.0), None));
    assert_eq!(life(&[control("max-age=60"), ("age", "old"), DATE]), (Some(60.0), Some(AT + 60_000.0)));
    for form in ["Sun, 06 Nov 1994 08:50:37 GMT", "Sunday, 06-Nov-94 08:50:37 GMT", "Sun Nov  6 08:50:37 1994"] {
        assert_eq!(life(&[("expires", form), DATE]), (Some(60.0), Some(AT + 60_000.0)), "{form}");
    }
    assert_eq!(life(&[("expires", "Tuesday, 29-Feb-28 00:00:00 GMT")]), (None, Some(1_835_395_200_000.0)));
    for no_date in ["0", "3600", "Sun, 06 Nov 2994 08:49:37 CET"] {
        assert_eq!(life(&[("expires", no_date)]).0, Some(0.0), "{no_date}");
    }
    assert_eq!(life(&[control("no-cache"), ("expires", "-1")]), (None, None));
    assert_eq!(life(&[EVENTS, control("no-store, max-age=0"), DATE]), (None, None));
    assert_eq!(life(&[EVENTS, control("max-age=0")]).0, Some(0.0));
    assert_eq!(life(&[control("no-cache, max-age=0")]).0, Some(0.0));
}
