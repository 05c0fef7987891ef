//! The closed list of reasons for a decision, so that operators can count each one.

use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// `docs/reasons.md` says when each one occurs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    // Lookup
    Released,
    NoEntry,
    Expired,
    Purged,
    CorruptEntry,
    SourceUnreadable,
    SourceChanged,
    WithheldReadable,
    TtlZero,
    ClientNoCache,
    // Failures
    StoreFailed,
    AuthorizerFailed,
    CatalogFailed,
    RevisionsFailed,
    ClockFailed,
    FilterFailed,
    SimilarFailed,
    RulesFailed,
    OriginFailed,
    Aborted,
    BufferFull,
    // Identity
    Unidentified,
    InvalidPrincipal,
    IdentifyRefused,
    IdentifyFailed,
    // Bypass
    Method,
    ClientNoStore,
    RequestTooLarge,
    ServerHistory,
    ManyOperations,
    KeyBypass,
    KeyFailed,
    InvalidJson,
    DuplicateName,
    OtherEndpoint,
    ProviderTool,
    LinkedContent,
    // Receipts
    NoSources,
    InvalidReceipt,
    ReceiptTooLarge,
    TooManyGuards,
    ReceiptTrailer,
    ReceiptMissing,
    ReceiptLate,
    ReceiptConflict,
    VersionUnknown,
    VersionUnchecked,
    NoStore,
    // Calls within calls
    ForeignCall,
    NestedFailed,
    // Answers
    Status,
    Vary,
    Encoded,
    Binary,
    AnswerTooLarge,
    EmptyAnswer,
    Unfinished,
    EndUnknown,
    AnswerError,
    StoppedEarly,
    ToolCall,
    ToolRan,
    ToolsUnseen,
}

/// Why a request or an answer is not cached.
#[derive(Debug, PartialEq, Serialize, Tsify)]
pub struct Refusal {
    pub reason: Reason,
    /// For the operator. It names a field, and never holds a value.
    #[tsify(optional)]
    pub detail: Option<String>,
    /// The field, header or tool that it is about, as a setting would name it.
    #[tsify(optional)]
    pub name: Option<String>,
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: None, name: None }
    }
}
