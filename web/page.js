// Fetches the game and starts it, or says plainly why it can't. It also does for the game what only a script can.

/**
 * Marks a message that the languages' files have.
 * @param {string} english
 */
const msg = (english) => english;

const NO_WEBRTC = msg("This browser has WebRTC missing or switched off, and the game needs it to reach your friends. Try Chrome, Firefox or Safari.");
const NO_WEBGL = msg("This browser has WebGL missing or switched off, and the game needs it to draw. Switch on graphics acceleration, or try another browser.");
const TOO_OLD = msg("This browser is too old for the game. Update it, or try another.");
const NOT_LOADED = msg("The game could not be loaded. Check your connection, and load the page again.");
const CRASHED = msg("The game has stopped on a fault of its own. Load the page again to get back in.");
const LOADING = msg("Loading…");

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const cover = /** @type {HTMLElement} */ (document.querySelector("main"));
const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const bar = /** @type {HTMLProgressElement} */ (document.querySelector("progress"));

/** @param {string} why */
function fail(why) {
  show(why);
  bar.hidden = true;
  cover.hidden = false;
}

// The player's language, of which only one file is fetched.

const TRANSLATED = ["de", "es", "fr", "ja", "pt"];
/** @type {Map<string, string | undefined>} */
const languages = new Map();

/** @param {string} code */
async function fetchLanguage(code) {
  if (!TRANSLATED.includes(code) || languages.has(code)) return;
  languages.set(code, undefined);
  try {
    languages.set(code, await new Response((await get(`${code}.po`)).body).text());
  } catch (error) {
    console.warn("The language can't be loaded.", error);
    setTimeout(() => languages.delete(code), 3000);
  }
}

/** The one that the game will ask for first. */
function firstLanguage() {
  const wanted = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => code === "en" || TRANSLATED.includes(code));
  try {
    return String(JSON.parse(localStorage.getItem("hobnob/preferences/1") ?? "{}").language ?? wanted ?? "en");
  } catch {
    return wanted ?? "en";
  }
}

let shown = LOADING;

/** @param {string} english */
function show(english) {
  const entry = languages.get(firstLanguage())?.split(`msgid "${english}"\nmsgstr "`)[1];
  status.textContent = entry?.split('"\n')[0] ?? english;
  document.documentElement.lang = entry ? firstLanguage() : "en";
  shown = english;
}

const hasLanguage = fetchLanguage(firstLanguage()).then(() => show(shown));

/** @param {string} name */
async function get(name) {
  const { ok, headers, body } = await fetch(name);
  if (!ok || !body) throw new Error(`${name} is missing`);
  return { body, length: Number(headers.get("Content-Length")) };
}

async function download() {
  const { body, length } = await get("game.bin");
  bar.max = length || 1;
  const count = new TransformStream({
    transform(chunk, next) {
      bar.value += chunk.length;
      next.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(body.pipeThrough(count)).arrayBuffer());
}

/** @typedef {{ memory: WebAssembly.Memory, buffer(length: number): number, unpack(): number }} Unpacker */

async function startUnpacker() {
  const { body } = await get("unpack.bin");
  const { instance } = await WebAssembly.instantiate(await new Response(body).arrayBuffer());
  return /** @type {Unpacker} */ (instance.exports);
}

/**
 * It is unpacked here, since not every static host compresses wasm.
 * @param {Uint8Array<ArrayBuffer>} packed
 * @param {Unpacker} unpacker
 */
function unpackGame(packed, { memory, buffer, unpack }) {
  /** @param {number} length */
  const view = (length) => {
    // First, since it may grow the memory.
    const address = buffer(length);
    return new Uint8Array(memory.buffer, address, length);
  };
  view(packed.length).set(packed);
  return view(unpack());
}

/** Unpacking is most of a start, so a page on https keeps the result, under the hash of what it came from. */
async function getGame() {
  const opening = window.caches?.open(`hobnob unpacked ${new URL(".", location.href)}`).catch(() => undefined);
  const [packed, unpacker, cache] = await Promise.all([download(), startUnpacker(), opening]);
  if (!cache) return unpackGame(packed, unpacker);
  const name = `game.wasm?${new Uint32Array(await crypto.subtle.digest("SHA-256", packed)).join("-")}`;
  const kept = await cache.match(name).catch(() => undefined);
  if (kept) return kept;
  const game = unpackGame(packed, unpacker);
  const keep = async () => {
    await Promise.all((await cache.keys()).map((old) => cache.delete(old)));
    await cache.put(name, new Response(game, { headers: { "Content-Type": "application/wasm" } }));
  };
  keep().catch((error) => console.warn("The unpacked game can't be kept for next time.", error));
  return game;
}

// Keeps the worlds that other players have sent. IndexedDB, unlike the Cache API, works on a page served over a LAN.

/** @typedef {{ key: string, size: number, used: number }} Use */

/** @type {Map<string, Uint8Array | null | undefined>} */
const asked = new Map();

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function answer(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {IDBTransactionMode} mode */
async function openWorlds(mode) {
  const request = indexedDB.open("hobnob/worlds", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("bundles");
    request.result.createObjectStore("uses", { keyPath: "key" });
  };
  const change = (await answer(request)).transaction(["bundles", "uses"], mode);
  return { bundles: change.objectStore("bundles"), uses: change.objectStore("uses") };
}

/**
 * Gives `undefined` until the world has been looked for, and then its bytes or `null`.
 * @param {string} key
 */
function readWorld(key) {
  const found = asked.get(key);
  if (found !== undefined) asked.delete(key);
  else if (!asked.has(key)) {
    asked.set(key, undefined);
    openWorlds("readonly")
      .then(({ bundles }) => answer(bundles.get(key)))
      .catch(() => null)
      .then((bytes) => asked.set(key, bytes ?? null));
  }
  return found;
}

/**
 * Keeps a world, and drops those used longest ago that are past either limit.
 * @param {string} key
 * @param {Uint8Array} bytes
 * @param {number} most
 * @param {number} mostBytes
 */
function writeWorld(key, bytes, most, mostBytes) {
  const keep = async () => {
    const { bundles, uses } = await openWorlds("readwrite");
    bundles.put(bytes, key);
    uses.put({ key, size: bytes.length, used: Date.now() });
    const all = /** @type {Use[]} */ (await answer(uses.getAll()));
    let total = 0;
    all.sort((a, b) => b.used - a.used).forEach((use, newer) => {
      total += use.size;
      if (newer >= most || total > mostBytes) [bundles, uses].forEach((store) => store.delete(use.key));
    });
  };
  keep().catch((error) => console.warn("The room's map can't be kept for next time.", error));
}

// A link to this page is worth offering only while the page is served. On plain http, that is by a player, who may leave.

const PROBE_MS = 3000;
/** @type {{ at: number, isServed: boolean } | undefined} */
let probe;
let isProbing = false;

/** Gives `undefined` until there is a recent answer. It asks again for as long as it is called. */
function isServed() {
  if (location.protocol === "https:") return true;
  const age = performance.now() - (probe?.at ?? -Infinity);
  if (age > PROBE_MS && !isProbing) {
    isProbing = true;
    fetch("rendezvous.txt", { cache: "no-store", signal: AbortSignal.timeout(PROBE_MS) })
      .then(({ status }) => status < 500, () => false)
      .then((isServed) => {
        probe = { at: performance.now(), isServed };
        isProbing = false;
      });
  }
  return age < 3 * PROBE_MS ? probe?.isServed : undefined;
}

// The service worker keeps the page, and fetches a newer one in the background. Only a page on https has one.

/** @type {ServiceWorkerRegistration | undefined} */
let registration;
let hasNewerPage = false;
let wantsNewerPage = false;

async function keepPage() {
  const { serviceWorker } = navigator;
  if (!serviceWorker) return;
  let isKept = Boolean(serviceWorker.controller);
  serviceWorker.addEventListener("controllerchange", () => {
    hasNewerPage = isKept;
    isKept = true;
    if (hasNewerPage && wantsNewerPage) location.reload();
  });
  const ours = await serviceWorker.register("worker.js", { updateViaCache: "none" });
  const takeOver = () => ours.waiting?.postMessage("loaded");
  const watch = () => ours.installing?.addEventListener("statechange", takeOver);
  ours.addEventListener("updatefound", watch);
  watch();
  takeOver();
  registration = ours;
}

/** Friends have a newer version. The page loads again only if its host has one too, so this never loops. */
function update() {
  wantsNewerPage = true;
  if (hasNewerPage) location.reload();
  else registration?.update().catch((error) => console.warn("No newer page can be fetched.", error));
}

// Lua, for scripted games. Each game has an instance of its own, whose memory can't grow past its limit.

/** @type {WebAssembly.Module | undefined} */
let lua;
let luaAskedAt = -Infinity;

async function fetchLua() {
  luaAskedAt = Infinity;
  const [{ body }, unpacker] = await Promise.all([get("lua.bin"), startUnpacker()]);
  lua = await WebAssembly.compile(unpackGame(new Uint8Array(await new Response(body).arrayBuffer()), unpacker));
}

function isLuaReady() {
  if (!lua && performance.now() - luaAskedAt > PROBE_MS) {
    fetchLua().catch((error) => {
      console.warn("Lua can't be loaded.", error);
      luaAskedAt = performance.now();
    });
  }
  return Boolean(lua);
}

function openLua() {
  /** @type {(address: number, length: number) => never} */
  const stop = (address, length) => {
    throw new TextDecoder().decode(new Uint8Array(memory.buffer, address, length));
  };
  const { exports } = new WebAssembly.Instance(/** @type {WebAssembly.Module} */ (lua), { page: { millis: () => performance.now(), stop } });
  const { memory, buffer, call } = /** @type {Unpacker & { call(): number }} */ (exports);
  /** @param {number} length */
  const view = (length) => {
    const address = buffer(length);
    return new Uint8Array(memory.buffer, address, length);
  };
  return {
    /** @param {Uint8Array} request */
    call(request) {
      try {
        view(request.length).set(request);
        return view(call()).slice();
      } catch (error) {
        if (typeof error === "string") throw error;
        // The module traps when its memory is full. Any other error is the browser's own stack running out.
        throw error instanceof WebAssembly.RuntimeError ? "not enough memory" : "stack overflow";
      }
    },
  };
}

// Games and albums that the player saves or opens.

/** More than any game, so that one which is too long is still told so. */
const MAX_CHOSEN_BYTES = 1 << 20;
/** @type {Uint8Array | undefined} */
let chosenFile;

const files = {
  /**
   * @param {string} name
   * @param {Uint8Array} bytes
   */
  download(name, bytes) {
    const href = URL.createObjectURL(new Blob([bytes.slice()]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
  choose() {
    const input = Object.assign(document.createElement("input"), { type: "file" });
    input.addEventListener("change", async () => {
      const file = input.files?.[0];
      if (file) chosenFile = new Uint8Array(await file.slice(0, MAX_CHOSEN_BYTES).arrayBuffer());
    });
    input.click();
  },
  chosen() {
    const bytes = chosenFile;
    chosenFile = undefined;
    return bytes;
  },
};

// What a phone needs, and an iPhone most of all.

/** Safari's keyboard covers the page, and does not shrink it. */
function fitCanvas() {
  const { height, offsetTop, scale } = window.visualViewport ?? { height: 0, offsetTop: 0, scale: 0 };
  const isCovered = scale === 1 && height < innerHeight - 1;
  Object.assign(canvas.style, isCovered ? { top: `${offsetTop}px`, height: `${height}px` } : { top: "", height: "" });
}

let isAwake = false;

/** A locked phone drops out of the room. The browser takes the lock back whenever the page is hidden. */
async function keepAwake() {
  if (isAwake || document.hidden || !navigator.wakeLock) return;
  isAwake = true;
  const lock = await navigator.wakeLock.request("screen").catch(() => null);
  isAwake = Boolean(lock);
  lock?.addEventListener("release", () => (isAwake = false));
}

Object.assign(window, {
  hobnobWorlds: { read: readWorld, write: writeWorld },
  hobnobLua: { isReady: isLuaReady, open: openLua },
  hobnobFiles: files,
  hobnobLanguage: {
    wanted: () => [...navigator.languages],
    /** @param {string} code */
    read: (code) => (fetchLanguage(code), languages.get(code)),
  },
  hobnobIsServed: isServed,
  hobnobUpdate: update,
});

/** The addresses of the site's node, if it has one. They are not kept with the page, since its owner may change them. */
async function getNodes() {
  const response = await fetch("rendezvous.txt", { signal: AbortSignal.timeout(PROBE_MS) }).catch(() => null);
  return response?.ok ? response.text() : "";
}

async function start() {
  if (!window.RTCPeerConnection) return fail(NO_WEBRTC);
  if (!window.WebAssembly || !window.TransformStream) return fail(TOO_OLD);
  // Imported here, so that its failure is ours to report.
  const [{ default: init }, game, nodes] = await Promise.all([import("./game.js"), getGame(), getNodes(), hasLanguage]);
  canvas.dataset.rendezvous = nodes;
  await init({ module_or_path: game });
}

canvas.addEventListener("started", () => {
  cover.hidden = true;
  canvas.focus();
  keepAwake();
  keepPage().catch((error) => console.warn("The page can't be kept for next time.", error));
});
for (const event of ["resize", "scroll"]) window.visualViewport?.addEventListener(event, fitCanvas);
for (const event of ["pointerup", "visibilitychange"]) addEventListener(event, keepAwake);
canvas.addEventListener("failed", () => fail(NO_WEBGL));
addEventListener("error", ({ error }) => error instanceof WebAssembly.RuntimeError && fail(CRASHED));
// The game starts afresh for another invite, after its goodbye, or when a phone has taken its
// graphics away. The tab remembers who we are and where.
addEventListener("hashchange", () => location.reload());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
canvas.addEventListener("webglcontextrestored", () => location.reload());

document.querySelector(".late")?.remove();
start().catch((error) => {
  console.error(error);
  fail(NOT_LOADED);
});
