//! Every rule of mayread, over plain data, with no I/O, clock or randomness: time is an argument.
//!
//! From the top down, each module using those below it:
//!
//! - `wasm` exports the rules, and holds none.
//! - [`advice`] says what to change when a route never hits.
//! - [`question`] judges what a request or a cached function asks, and makes its keys.
//! - [`http`] judges requests and responses, and [`model`] the calls to a model. [`core_api`] is `mayread/core`, and
//!   [`similar`] finds rephrasings.
//! - [`ending`] says whether an answer ended well, from the records that [`framing`] finds in it.
//! - [`route`] has the options of a handler or a function, and [`history`] finds conversations that the server holds.
//! - [`gate`] has the keys, the lookup and the life of a fresh answer. [`matching`] says which questions are the same.
//! - [`release`] and [`filter`] are the two rules that all of this is for.

// A panic would trap the module.
#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    clippy::string_slice,
    clippy::unreachable
)]
#![forbid(unsafe_code)]

pub mod advice;
pub mod core_api;
pub mod encoding;
pub mod ending;
pub mod error;
pub mod filter;
pub mod framing;
pub mod gate;
pub mod history;
pub mod http;
pub mod ids;
pub mod json;
pub mod matching;
pub mod model;
pub mod question;
pub mod reason;
pub mod release;
pub mod route;
pub mod similar;
pub mod text;
pub mod url;

#[cfg(all(target_arch = "wasm32", any(feature = "core", feature = "gate")))]
pub mod wasm;
#[cfg(all(target_arch = "wasm32", feature = "similar"))]
pub mod wasm_similar;
