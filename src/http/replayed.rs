//! Which of the origin's headers a hit is sent with.

use super::table::fits;
use super::unkeyed::is_trace;

/// These say how to read the answer, and nothing about who asked for it, so a shared entry keeps them too.
const DESCRIBE_THE_ANSWER: [&str; 10] = [
    "content-type",
    "content-language",
    "content-disposition",
    "content-security-policy",
    "referrer-policy",
    "x-content-type-options",
    "x-frame-options",
    "x-accel-buffering",
    "x-vercel-ai-data-stream",
    "x-vercel-ai-ui-message-stream",
];

#[rustfmt::skip]
const NEVER: &[&str] = &[
    // Cookies, CORS and credentials
    "*cookie", "set-cookie2", "clear-site-data", "access-control-*", "timing-allow-origin", "*authorization",
    "*authenticate", "*authentication-info", "*token", "*jwt", "*api-key", "*secret", "*nonce", "*csrf", "*session",
    "*session-id", "mayread-*",

    // The connection, and the message as it was sent
    "alt-svc", "connection", "content-encoding", "content-length", "keep-alive", "proxy-*", "trailer",
    "transfer-encoding", "upgrade", "via",

    // Other caches
    "age", "date", "expires", "pragma", "vary", "*cache", "*cache-control", "*cache-status", "x-cache-*", "x-served-by",
    "x-timer", "x-varnish", "x-amz-cf-pop", "nel", "report-to", "reporting-endpoints",

    // The id of one response, what it took, and what is left of a quota
    "*request-id", "*requestid", "*correlation-id", "*correlationid", "*trace-id", "*traceid", "*span-id",
    "server-timing", "traceresponse", "*-time", "*-ms", "*-latency", "*-duration", "x-runtime", "retry-after",
    "x-should-retry", "ratelimit*", "x-ratelimit*", "x-rate-limit*", "anthropic-ratelimit-*", "x-quota*", "*-remaining",
    "x-litellm-*", "llm_provider-*",
];

/// Whether a header, in lower case, may be stored at all.
pub fn is_replayable(name: &str) -> bool {
    !(NEVER.iter().any(|pattern| fits(name, pattern)) || is_trace(name) || is_outer_cache_header(name))
}

/// Whether a shared entry keeps a header. Any other may say something about the person who asked.
pub fn is_shared(name: &str, keep_headers: &[String]) -> bool {
    DESCRIBE_THE_ANSWER.contains(&name) || keep_headers.iter().any(|kept| kept == name)
}

/// Whether a header, in lower case, tells a CDN to cache whatever `Cache-Control` says.
pub fn is_outer_cache_header(name: &str) -> bool {
    name.ends_with("-cache-control") || ["surrogate-control", "edge-control", "x-accel-expires"].contains(&name)
}
