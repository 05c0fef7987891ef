use crate::plain::{self, Plain};
use mayread::http::request::{BodyReading, Cacheable, Request, Route, judge_request, judge_request_body};
use mayread::reason::Reason::{self, *};
use serde_json::{Value as Json, json};

fn request(method: &str, headers: Json) -> Request<Plain> {
    let url = "https://a.test/?q=1".into();
    Request {
        method: method.into(),
        url,
        has_body: method == "POST",
        headers: plain::headers(headers),
        query: String::new(),
    }
}

fn judge(request: &Request<Plain>) -> Result<Cacheable, Reason> {
    judge_request(request, &Route::new(&[], false, &[], vec![])).map_err(|it| it.reason)
}

#[test]
fn a_request_can_bypass_the_cache_or_ask_for_a_new_answer() {
    let stream = "text/html, Text/Event-Stream; q=1";
    for (method, cache_control, accept, regenerates) in [
        ("GET", "", "", Ok(false)),
        ("POST", "max-age=0", "", Ok(false)),
        ("PUT", "", "", Err(Method)),
        ("GET", "no-cache, no-store", stream, Err(ClientNoStore)),
        ("GET", "no-cache", "*/*", Ok(true)),
        ("POST", "no-cache", stream, Ok(true)),
        ("GET", "no-cache", stream, Ok(false)),
    ] {
        let request = request(method, json!({"cache-control": cache_control, "accept": accept}));
        assert_eq!(judge(&request).map(|it| it.regenerate), regenerates);
    }
    assert_eq!(judge(&Request { has_body: true, ..request("GET", json!({})) }), Err(Method));
}

#[test]
fn the_head_of_a_key_is_the_json_of_format_1() {
    let request = request("POST", json!({"accept": "a\"\t\\é", "x-b": "", "cookie": "c"}));
    for (custom_key, kind) in [(false, "body"), (true, "key")] {
        let route = Route::new(&["X-B", "x-a", "Accept", "x-b"].map(String::from), custom_key, &[], vec![]);
        let (names, values) = (["accept", "content-type", "x-a", "x-b"], json!(["a\"\t\\é", null, null, ""]));
        let expected = json!([kind, "POST", request.url, names, values]).to_string();
        assert_eq!(judge_request(&request, &route).unwrap().head, expected);
    }
}

#[test]
fn a_keyed_header_that_cannot_be_read_is_not_taken_for_an_absent_one() {
    assert_eq!(judge(&request("POST", json!({"accept": 1}))), Err(KeyFailed));
}

#[test]
fn history_in_a_header_or_the_query_is_a_bypass() {
    assert_eq!(judge(&request("GET", json!({"last-event-id": "7"}))), Err(ServerHistory));
    assert_eq!(judge(&Request { query: r#"{"chatId":""}"#.into(), ..request("GET", json!({})) }), Err(ServerHistory));
}

#[test]
fn a_body_is_searched_unless_a_key_stands_in_for_it() {
    let reading = |method, headers| judge(&request(method, headers)).map(|it| it.body);
    let gzip = json!({"content-encoding": "gzip"});
    assert_eq!(reading("POST", json!({"content-encoding": "identity"})), Ok(BodyReading::Json));
    assert_eq!(reading("POST", json!({"content-type": "Multipart/Form-Data; boundary=b"})), Ok(BodyReading::Form));
    assert_eq!(reading("POST", gzip.clone()), Err(Encoded));
    assert_eq!(reading("GET", gzip.clone()), Ok(BodyReading::Skip));
    assert_eq!(
        judge_request(&request("POST", gzip), &Route::new(&[], true, &[], vec![])).unwrap().body,
        BodyReading::Skip
    );
}

#[test]
fn a_request_of_the_next_router_is_a_bypass_unless_its_header_is_in_the_key() {
    let request = request("GET", json!({"rsc": "1"}));
    assert_eq!(judge(&request), Err(Vary));
    assert!(judge_request(&request, &Route::new(&["RSC".into()], false, &[], vec![])).is_ok());
}

#[test]
fn the_regenerate_trigger_asks_for_a_new_answer_with_a_key_too() {
    for custom_key in [false, true] {
        let route = Route::new(&[], custom_key, &[], vec![]);
        let wish = |body: &str| judge_request_body(body.as_bytes(), &route).map(|it| (it.is_json, it.regenerate));
        assert_eq!(wish("\u{feff}{\"trigger\":\"regenerate-message\"}"), Ok((true, true)));
        assert_eq!([wish(r#"{"trigger":"submit-message"}"#), wish("a=1")], [Ok((true, false)), Ok((false, false))]);
        assert_eq!(wish(r#"{"chat_id":1}"#).is_ok(), custom_key);
    }
}
