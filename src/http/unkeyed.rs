//! The one table of request headers and cookies that are known not to shape an answer. All others are in the key.
//!
//! Left out on purpose, as apps do choose answers by them: a client's country or city, what a proxy says of the host,
//! path or user, API versions and flags, and cookies that route a visitor to a canary. `docs/caching.md` gives the
//! sources.

use super::table::{Table, sorted};

/// A `*` stands for any text. It follows a vendor's own prefix, so that it cannot take a header of the app's.
#[rustfmt::skip]
const HEADERS: Table = Table(&sorted([
    // The usual credential, which `identify` has turned into a principal
    "authorization", "proxy-authorization",

    // What carries or frames the request
    "accept-encoding", "cache-control", "connection", "content-digest", "content-length", "content-md5", "date",
    "early-data", "expect", "http2-settings", "keep-alive", "max-forwards", "pragma", "priority", "proxy-connection",
    "te", "trailer", "transfer-encoding", "upgrade",

    // The browser's own hints
    "user-agent", "referer", "origin", "sec-ch-*", "sec-fetch-*", "sec-gpc", "sec-purpose", "sec-speculation-tags",
    "alt-used", "device-memory", "dnt", "downlink", "dpr", "ect", "purpose",
    "rtt", "save-data", "upgrade-insecure-requests", "viewport-width", "x-client-data",

    // SDKs, about themselves and the attempt
    "x-stainless-*", "anthropic-dangerous-direct-browser-access", "amz-sdk-*", "x-amz-date", "x-amz-user-agent",
    "x-goog-api-client", "x-ms-useragent", "postman-token",

    // Load balancers, CDNs and hosts, about the client's connection and their own work
    "via", "cdn-loop", "client-ip", "true-client-ip", "x-client-ip", "x-cluster-client-ip", "fly-client-ip",
    "x-client-port", "x-real-ip", "x-forwarded-for", "x-forwarded-port",
    "x-forwarded-proto", "x-forwarded-scheme", "x-forwarded-server", "x-forwarded-ssl", "x-forwarded-tlsversion",
    "x-original-forwarded-for", "x-scheme", "x-request-start", "x-queue-start", "connect-time", "total-route-time",
    "x-amzn-lambda-context",
    "x-amzn-tls-*", "cloudfront-forwarded-proto", "cloudfront-is-*", "cloudfront-viewer-address", "cloudfront-viewer-asn",
    "cloudfront-viewer-header-*", "cloudfront-viewer-http-version", "cloudfront-viewer-ja*", "cloudfront-viewer-tls",
    "x-appengine-api-ticket", "x-appengine-datacenter", "x-appengine-https", "x-appengine-request-*",
    "x-appengine-timeout-ms", "x-appengine-user-ip",
    "x-azure-clientip", "x-azure-fdid", "x-azure-ja4-fingerprint", "x-azure-requestchain", "x-azure-socketip",
    "x-appservice-proto", "x-arr-ssl",
    "cf-bot-score", "cf-connecting-*", "cf-ew-via", "cf-ja*", "cf-pseudo-ipv4", "cf-verified-bot", "cf-visitor",
    "cf-warp-tag-id", "fastly-client", "fastly-client-ip", "fastly-ff", "fastly-orig-accept-encoding", "fastly-ssl",
    "x-timer", "x-varnish", "akamai-grn", "akamai-origin-hop", "x-akamai-config-log-detail",
    "x-akamai-sr-hop", "x-vercel-forwarded-for", "x-vercel-internal-*", "x-vercel-ip-as-number", "x-vercel-ja*",
    "x-vercel-oidc-token", "x-vercel-proxied-for", "x-vercel-proxy-signature*", "x-vercel-sc-*",
    "x-nf-client-connection-ip", "x-bb-ab", "x-bb-client-request-uuid", "x-bb-ip", "x-bb-loop",
    "fly-forwarded-*", "fly-region", "render-proxy-ttl", "x-railway-edge",
    "x-envoy-attempt-count", "x-envoy-decorator-operation", "x-envoy-downstream-service-node",
    "x-envoy-expected-rq-timeout-ms", "x-envoy-external-address", "x-envoy-force-trace", "x-envoy-peer-metadata*",

    // Analytics
    "x-posthog-*",
]));

/// Trace and request ids. Responses have them too.
#[rustfmt::skip]
const TRACES: Table = Table(&sorted([
    "request-id", "x-request-id", "x-requestid", "client-request-id", "x-client-request-id", "x-ms-client-request-id",
    "x-ms-request-id", "x-amzn-requestid", "x-nf-request-id", "fly-request-id", "x-kong-request-id", "x-railway-request-id",
    "x-appgw-trace-id", "correlation-id", "x-correlation-id", "x-correlationid", "x-ms-correlation-id", "x-trace-id",
    "x-span-id", "x-amzn-trace-id", "uber-trace-id", "traceparent", "elastic-apm-traceparent", "tracestate",
    "b3", "x-b3-*", "grpc-trace-bin", "jaeger-debug-id", "ot-tracer-*", "x-ot-span-context", "sw8",
    "sentry-trace", "langsmith-trace", "newrelic", "x-newrelic-*", "x-datadog-*", "x-dynatrace*", "x-dtc", "x-dtpc",
    "x-dtreferer", "x-instana-*", "request-context", "x-ms-request-root-id", "x-cloud-trace-context",
    "function-execution-id", "x-invocation-id", "x-amz-cf-id", "x-azure-ref", "x-arr-log-id", "cf-ray", "rndr-id",
    "x-vercel-id",
]));

/// The members of `baggage` that tracers add. An app may put its tenant beside them.
const BAGGAGE: Table = Table(&sorted(["sentry-*", "langsmith-*", "langfuse*", "session.id", "dd-*"]));

/// By their exact spelling, as a cookie's name has letter case.
#[rustfmt::skip]
const COOKIES: Table = Table(&sorted([
    // Analytics, advertising and support widgets
    "_ga", "_ga_*", "_gid", "_gat", "_gat_*", "_gali", "_gac_*", "_gcl_*", "_dc_gtm_*", "__utm*", "__gads", "__gpi",
    "__eoi", "FPID", "FPLC", "FPAU", "_fbp", "_fbc", "_uetsid", "_uetvid", "_ttp", "_clck", "_clsk", "AMP_*",
    "amplitude_id_*", "mp_*_mixpanel", "_hj*", "_hp2_*", "_pk_*", "ph_*_posthog", "ajs_anonymous_id", "ajs_user_id",
    "ajs_group_id", "analytics_session_id", "_dd_s", "_dd_s_v*", "__hstc", "__hssc", "__hssrc", "hubspotutk", "intercom-id-*",
    "intercom-session-*", "intercom-device-id-*", "__stripe_mid", "__stripe_sid", "ai_user", "ai_session", "dtCookie*",
    "dtPC*", "dtLatC*", "dtSa", "rxVisitor*", "rxvt", "OptanonConsent", "OptanonAlertBoxClosed", "CookieConsent",

    // Load balancers' stickiness, and CDNs' checks for bots
    "AWSALB", "AWSALBCORS", "AWSALBAPP-*", "AWSELB", "AWSELBCORS", "GCLB", "GCILB", "GAESA", "ARRAffinity*",
    "ApplicationGatewayAffinity*", "ASLBSA*", "INGRESSCOOKIE", "BIGipServer*", "heroku-session-affinity", "__cflb",
    "__cf_bm", "_cfuvid", "__cfruid", "cf_clearance", "_abck", "ak_bmsc", "bm_sv", "bm_sz", "bm_mi", "incap_ses_*",
    "visid_incap_*", "datadome", "aws-waf-token",
]));

/// `name` is in lower case.
pub fn is_header(name: &str) -> bool {
    HEADERS.has(name) || is_trace(name)
}

pub fn is_trace(name: &str) -> bool {
    TRACES.has(name)
}

pub fn is_baggage(name: &str) -> bool {
    BAGGAGE.has(name)
}

pub fn is_cookie(name: &str) -> bool {
    COOKIES.has(name)
}
