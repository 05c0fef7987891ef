//! Exports behind the gate's HTTP handler.

use super::js::Js;
use crate::http::framing::Framing;
use crate::http::request::{self, Route};
use crate::http::{ending, history, response};
use crate::value::Value;

export! {
    fn route as route(vary: "readonly string[]", custom_key: "boolean") -> "Route" {
        Route::new(&vary.read::<Vec<String>>()?, custom_key.read()?)
    }

    fn judge_request as judgeRequest(request: "RequestHead", route: "Route") -> "Cacheable | Reason" {
        request::judge_request::<Js>(&request.read()?, &route.read()?)
    }

    fn names_history as namesHistory(query_names: "string[]", json: "unknown") -> "boolean" {
        history::in_request(&query_names, &json)
    }

    fn judge_head as judgeHead(status: "number", headers: "HeaderMap", route: "Route") -> "Head | Reason" {
        let header = |name| headers.get(&Js::of_name(name)).string();
        response::judge_head(status.read::<usize>()? as u16, header, &route.read()?)
    }

    fn is_outer_cache_header as isOuterCacheHeader(name: "string") -> "boolean" {
        response::is_outer_cache_header(&name.read::<String>()?)
    }

    fn framing_of as framingOf(declared: "Framing", body: "Bytes") -> "Framing" {
        declared.read::<Framing>()?.or_sniffed(&body)
    }

    fn judge_body as judgeBody(body: "SplitBody") -> "Terms | Reason" {
        ending::judge_body::<Js>(&body.read()?)
    }
}
