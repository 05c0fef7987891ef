//! What is particular to HTTP: which requests and responses the gate may cache.
//!
//! On the way in, [`request`] judges the method, the URL and the headers. On the way out, [`response`] judges the
//! status and the headers, and [`body_receipts`] finds a receipt in the body. [`options`] checks the headers that a
//! route names.

pub mod body_receipts;
mod cache_control;
mod freshness;
pub mod headers;
pub mod keyed;
pub mod operations;
pub mod options;
mod path;
pub mod pins;
mod replayed;
pub mod request;
pub mod response;
mod table;
mod unkeyed;
