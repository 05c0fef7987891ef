//! The rules, tested natively on plain values.

#![cfg(not(target_arch = "wasm32"))]

#[macro_use]
mod plain;

mod admit;
mod candidates;
mod core_api;
mod endings;
mod fresh;
mod headers;
mod history;
mod json;
mod keys;
mod lookup;
mod nesting;
mod overflow;
mod pins;
mod receipts;
mod records;
mod requests;
mod similar;
mod store;
mod storing;
mod vectors;
mod views;
