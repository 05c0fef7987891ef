//! The boundary with JavaScript. It converts values and holds no rule.
//!
//! Nothing here keeps state between calls, so a request that dies halfway leaks no memory.

/// Exports a rule, with the TypeScript type of each parameter and of the result. Its body gets each
/// argument as a [`js::Js`], and gives anything that is [`cross::ToJs`].
macro_rules! export {
    ($($(#[$doc:meta])* fn $name:ident as $js:ident($($argument:ident: $type:tt),*) -> $result:tt $body:block)*) => {$(
        $(#[$doc])*
        #[wasm_bindgen::prelude::wasm_bindgen(js_name = $js, unchecked_return_type = $result)]
        pub fn $name(
            $(#[wasm_bindgen(unchecked_param_type = $type)] $argument: &wasm_bindgen::JsValue),*
        ) -> Result<wasm_bindgen::JsValue, wasm_bindgen::JsValue> {
            super::js::call([$($argument),*], |[$($argument),*]| Ok(super::cross::ToJs::to_js(&$body)))
        }
    )*};
}

pub mod core_api;
mod cross;
pub mod gate;
pub mod http;
mod js;
pub mod matching;
mod shapes;
mod slots;
