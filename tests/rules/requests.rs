use crate::{judge_body, lines, route};
use mayread::http::headers::Headers;
use mayread::http::request::{RequestHead, judge_request};
use serde_json::{Value as Json, json};

fn request(method: &str, given: &[(&str, &str)]) -> RequestHead {
    let (url, has_body) = ("https://a.test/?q=1".into(), method == "POST");
    RequestHead { method: method.into(), url, has_body, headers: lines(given), ..RequestHead::default() }
}

/// One field of the verdict, or the reason for a bypass.
fn judged(request: &RequestHead, options: Json, field: &str) -> Json {
    match judge_request(request, &Headers::parse(&request.headers), &route(options)) {
        Ok(it) => {
            json!({"head": it.head, "regenerate": it.regenerate, "isForm": it.is_form, "route": request.route_name()})
                [field]
                .clone()
        }
        Err(_) if field == "route" => json!(request.route_name()),
        Err(refusal) => json!(refusal.reason),
    }
}

fn head(given: &[(&str, &str)]) -> Json {
    judged(&request("POST", given), json!({}), "head")
}

#[test]
fn a_request_can_bypass_the_cache_or_ask_for_a_new_answer() {
    let stream = "text/html, Text/Event-Stream; q=1";
    for (method, cache_control, accept, regenerates) in [
        ("GET", "", "", json!(false)),
        ("POST", "max-age=0", "", json!(true)),
        ("PUT", "", "", json!("method")),
        ("GET", "no-cache, no-store", "*/*", json!("client_no_store")),
        ("POST", "no-store", stream, json!(false)),
        ("GET", "no-cache", "*/*", json!(true)),
        ("POST", "no-cache", stream, json!(true)),
        ("GET", "no-cache", stream, json!(false)),
    ] {
        let request = request(method, &[("cache-control", cache_control), ("accept", accept)]);
        assert_eq!(judged(&request, json!({}), "regenerate"), regenerates, "{request:?}");
    }
    assert_eq!(judged(&RequestHead { has_body: true, ..request("GET", &[]) }, json!({}), ""), "method");
}

#[test]
fn a_form_that_a_browser_submits_asks_for_no_new_answer() {
    let form = request("POST", &[("cache-control", "max-age=0"), ("sec-fetch-mode", "navigate")]);
    assert_eq!(judged(&form, json!({}), "regenerate"), false);
    assert_eq!(judged(&RequestHead { method: "GET".into(), has_body: false, ..form }, json!({}), "regenerate"), true);
}

#[test]
fn the_head_of_a_key_is_the_json_of_format_1() {
    let request = request("POST", &[("accept", "a\"\t\\é"), ("x-b", "")]);
    for (custom_key, kind) in [(false, "body"), (true, "key")] {
        let options = json!({"vary": ["X-B", "x-a", "Accept", "x-b"], "customKey": custom_key});
        let (names, values) = (["accept", "content-type", "x-a", "x-b"], json!(["a\"\t\\é", null, null, ""]));
        assert_eq!(judged(&request, options, "head"), json!([kind, "POST", request.url, names, values]).to_string());
    }
}

#[test]
fn a_header_or_a_cookie_counts_unless_it_is_known_not_to() {
    for header in [("x-workspace", "a"), ("accept-language", "th"), ("cookie", "plan=a"), ("rsc", "1")] {
        assert_ne!(head(&[header]), head(&[]), "{header:?}");
    }
    for header in [("traceparent", "00"), ("user-agent", "a"), ("accept-language", "*"), ("cookie", "_ga=1")] {
        assert_eq!(head(&[header]), head(&[]), "{header:?}");
    }
}

#[test]
fn history_in_a_header_or_the_query_is_a_bypass() {
    let in_query = RequestHead { query: r#"{"chatId":""}"#.into(), ..request("GET", &[]) };
    for request in [request("GET", &[("last-event-id", "7")]), in_query] {
        assert_eq!(judged(&request, json!({}), ""), "server_history");
    }
}

#[test]
fn advice_names_a_route_without_its_ids() {
    let route = |path: &str| {
        judged(&RequestHead { url: format!("https://a.test{path}"), ..request("POST", &[]) }, json!({}), "route")
    };
    assert_eq!(route("/api/ask?q=pay"), "POST /api/ask");
    assert_eq!(route("/users/ann/ask"), route("/users/bob/ask"));
}

#[test]
fn a_body_is_searched_unless_a_key_stands_in_for_it() {
    let is_form = |method, header, options| judged(&request(method, &[header]), options, "isForm");
    let (gzip, form) = (("content-encoding", "gzip"), ("content-type", "Multipart/Form-Data; boundary=b"));
    assert_eq!(is_form("POST", ("content-encoding", "identity"), json!({})), false);
    assert_eq!(is_form("POST", form, json!({})), true);
    assert_eq!(is_form("POST", gzip, json!({})), "encoded");
    assert_eq!(is_form("GET", gzip, json!({})), false);
    assert_eq!(is_form("POST", gzip, json!({"customKey": true})), false);
}

#[test]
fn the_regenerate_trigger_asks_for_a_new_answer_with_a_key_too() {
    for key in [None, Some("own")] {
        let regenerates = |body: &str| judge_body(body, key, json!({}))["regenerate"].as_bool();
        assert_eq!(regenerates("\u{feff}{\"trigger\":\"regenerate-message\"}"), Some(true));
        assert_eq!([r#"{"trigger":"submit-message"}"#, "a=1"].map(regenerates), [Some(false); 2]);
        assert_eq!(regenerates(r#"{"chat_id":1}"#).is_some(), key.is_some());
    }
}
