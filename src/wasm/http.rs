//! Exports behind the gate's HTTP handler.

use super::js::Js;
use crate::http::request::{self, Route};
use crate::http::{ending, history, parts, pins, response};

export! {
    /// `question` is given for a route that matches by wording, and for no other.
    fn route as route(
        vary: "readonly string[]",
        custom_key: "boolean",
        ignore: "readonly string[]",
        tools: "readonly string[]",
        question: "readonly string[] | undefined"
    ) -> "Route" {
        let route = Route::new(&vary.read::<Vec<String>>()?, custom_key.read()?, &ignore.read::<Vec<String>>()?, tools.read()?);
        match question.read()? {
            Some(question) => route.by_wording(question),
            None => route,
        }
    }

    fn judge_request as judgeRequest(request: "RequestHead", route: "Route") -> "Cacheable | Refusal" {
        request::judge_request::<Js>(&request.read()?, &route.read()?)
    }

    fn judge_request_body as judgeRequestBody(body: "Bytes", route: "Route") -> "Wish | Refusal" {
        request::judge_request_body(&body.read::<Vec<u8>>()?, &route.read()?)
    }

    fn announces_receipt as announcesReceipt(trailer: "string") -> "boolean" {
        response::announces_receipt(&trailer.read::<String>()?)
    }

    fn receipt_follows as receiptFollows(header: "string") -> "boolean" {
        parts::follows(&header.read::<String>()?)
    }

    fn framing_of as framingOf(headers: "HeaderList") -> "Framing | Refusal" {
        parts::framing_of::<Js>(&headers.read()?)
    }

    fn part_in_line as partInLine(framing: "Framing", line: "Bytes") -> "string | Refusal | undefined" {
        parts::part_in_line(framing.read()?, &line.read::<Vec<u8>>()?)
    }

    fn records as records(declared: "Framing", bytes: "Bytes") -> "string[] | Refusal" {
        parts::records(declared.read()?, &bytes.read::<Vec<u8>>()?)
    }

    fn pin_fields as pinFields(body: "Bytes", pins: "string") -> "Bytes | undefined" {
        pins::pin_fields(&body.read::<Vec<u8>>()?, &pins.read::<String>()?)
    }

    fn names_pin as namesPin(names: "string[]", pins: "string") -> "boolean" {
        pins::names_pin(&names.read::<Vec<String>>()?, &pins.read::<String>()?)
    }

    fn judge_head as judgeHead(status: "number", headers: "HeaderList", route: "Route") -> "Head | Refusal" {
        response::judge_head::<Js>(status.read()?, &headers.read()?, &route.read()?)
    }

    fn is_outer_cache_header as isOuterCacheHeader(name: "string") -> "boolean" {
        response::is_outer_cache_header(&name.read::<String>()?)
    }

    fn judge_body as judgeBody(declared: "Framing", body: "Bytes", route: "Route") -> "Terms | Refusal" {
        ending::judge_body(declared.read()?, &body.read::<Vec<u8>>()?, &route.read()?)
    }

    fn judge_value as judgeValue(json: "Bytes") -> "Terms" {
        history::judge_value(&json.read::<Vec<u8>>()?)
    }
}
