// Fetches the game and starts it, or says plainly why it can't.

import init from "./game.js";

const NO_WEBRTC =
  "This browser has WebRTC missing or switched off, and the game needs it to reach your friends. " +
  "Try Chrome, Firefox or Safari.";
const NO_WEBGL =
  "This browser has WebGL missing or switched off, and the game needs it to draw. " +
  "Switch on graphics acceleration, or try another browser.";
const TOO_OLD = "This browser is too old for the game. Update it, or try another.";
const NOT_LOADED = "The game could not be loaded. Check your connection, and load the page again.";
const CRASHED = "The game has stopped on a fault of its own. Load the page again to get back in.";

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const cover = /** @type {HTMLElement} */ (document.querySelector("main"));
const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const bar = /** @type {HTMLProgressElement} */ (document.querySelector("progress"));

/** @param {string} why */
function fail(why) {
  status.textContent = why;
  bar.hidden = true;
  cover.hidden = false;
}

/**
 * It is unpacked here, since not every static host compresses wasm.
 * @returns {Promise<Response>}
 */
async function download() {
  const { ok, headers, body } = await fetch("game.bin");
  if (!ok || !body) throw new Error("game.bin is missing");
  bar.max = Number(headers.get("Content-Length")) || 1;
  const count = new TransformStream({
    transform(chunk, next) {
      bar.value += chunk.length;
      next.enqueue(chunk);
    },
  });
  const wasm = body.pipeThrough(count).pipeThrough(new DecompressionStream("gzip"));
  return new Response(wasm, { headers: { "Content-Type": "application/wasm" } });
}

async function start() {
  if (!window.RTCPeerConnection) return fail(NO_WEBRTC);
  if (!window.WebAssembly || !window.DecompressionStream) return fail(TOO_OLD);
  const game = download();
  const nodes = await fetch("rendezvous.txt");
  canvas.dataset.rendezvous = nodes.ok ? await nodes.text() : "";
  await init({ module_or_path: game });
}

canvas.addEventListener("started", () => {
  cover.hidden = true;
  canvas.focus();
});
canvas.addEventListener("failed", () => fail(NO_WEBGL));
addEventListener("error", ({ error }) => error instanceof WebAssembly.RuntimeError && fail(CRASHED));
// The game starts afresh for another invite, after its goodbye, or when a phone has taken its
// graphics away. The tab remembers who we are and where.
addEventListener("hashchange", () => location.reload());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
canvas.addEventListener("webglcontextrestored", () => location.reload());

start().catch((error) => {
  console.error(error);
  fail(NOT_LOADED);
});
