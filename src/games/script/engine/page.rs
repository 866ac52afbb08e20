//! Lua in a page: a module of its own, with a memory that can't grow past its limit. `page.js` fetches it.

use ciborium::Value as Data;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = hobnobLua)]
extern "C" {
    type Instance;

    /// The first call starts to fetch the engine.
    #[wasm_bindgen(js_name = isReady)]
    pub fn is_ready() -> bool;

    fn open() -> Instance;

    /// It throws the name of what has stopped the module.
    #[wasm_bindgen(method, catch)]
    fn call(this: &Instance, request: &[u8]) -> Result<Vec<u8>, JsValue>;
}

pub struct Vm(Instance);

impl Vm {
    pub fn new() -> Result<Self, String> {
        Ok(Self(open()))
    }

    pub fn call(&mut self, request: &Data) -> Result<Data, String> {
        let mut bytes = Vec::new();
        ciborium::into_writer(request, &mut bytes).map_err(|error| error.to_string())?;
        let reply = self.0.call(&bytes).map_err(|why| why.as_string().unwrap_or_default())?;
        match ciborium::from_reader(&reply[..]).map_err(|error| error.to_string())? {
            Data::Text(error) => Err(error),
            Data::Array(mut reply) => Ok(reply.pop().unwrap_or(Data::Null)),
            _ => Err("the engine's reply can't be read".into()),
        }
    }
}
