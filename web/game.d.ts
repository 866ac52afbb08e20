// What page.js uses of game.js, which wasm-bindgen writes.
export default function init(options: { module_or_path: Uint8Array | Response }): Promise<unknown>;
