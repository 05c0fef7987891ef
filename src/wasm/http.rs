//! Exports behind the gate's HTTP handler.

use super::js::Js;
use crate::http::framing::Framing;
use crate::http::request::{self, Route};
use crate::http::{ending, response};

export! {
    fn route as route(vary: "readonly string[]", custom_key: "boolean", ignore: "readonly string[]") -> "Route" {
        Route::new(&vary.read::<Vec<String>>()?, custom_key.read()?, &ignore.read::<Vec<String>>()?)
    }

    fn judge_request as judgeRequest(request: "RequestHead", route: "Route") -> "Cacheable | Refusal" {
        request::judge_request::<Js>(&request.read()?, &route.read()?)
    }

    fn judge_request_body as judgeRequestBody(fields: "unknown", route: "Route") -> "Refusal | undefined" {
        request::judge_request_body(&fields, &route.read()?)
    }

    fn announces_receipt as announcesReceipt(trailer: "string") -> "boolean" {
        response::announces_receipt(&trailer.read::<String>()?)
    }

    fn judge_head as judgeHead(status: "number", headers: "HeaderList", route: "Route") -> "Head | Refusal" {
        response::judge_head::<Js>(status.read()?, &headers.read()?, &route.read()?)
    }

    fn is_outer_cache_header as isOuterCacheHeader(name: "string") -> "boolean" {
        response::is_outer_cache_header(&name.read::<String>()?)
    }

    fn framing_of as framingOf(declared: "Framing", body: "Bytes") -> "Framing" {
        declared.read::<Framing>()?.or_sniffed(&body)
    }

    fn judge_body as judgeBody(body: "SplitBody", route: "Route") -> "Terms | Refusal" {
        ending::judge_body::<Js>(&body.read()?, &route.read()?)
    }
}
