// Keeps one whole version of the page, so that it opens at once, and with no internet.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

// `cargo xtask page` fills these in. Any change to a file thus changes this script, which browsers look out for.
const VERSION = "@VERSION@";
/** @type {Record<string, string>} */
const HASHES = {};
/** @type {Record<string, string>} Those that are fetched only once they are needed. */
const LATER = {};

// Other pages may share our host, as they do on GitHub Pages.
const PREFIX = `hobnob ${worker.registration.scope} `;
const CACHE = PREFIX + VERSION;

/** The hashes keep out a file of another version, which a host may serve while it is being updated. */
async function install() {
  const requests = Object.entries(HASHES).map(([name, integrity]) => new Request(name, { integrity, cache: "no-cache" }));
  await (await caches.open(CACHE)).addAll(requests);
}

async function activate() {
  const old = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all([worker.clients.claim(), ...old.map((name) => caches.delete(name))]);
}

/** @param {Request} request */
async function answer(request) {
  const url = new URL(request.url);
  const name = url.pathname.endsWith("/") ? `${url.origin}${url.pathname}index.html` : request;
  const kept = await caches.match(name, { cacheName: CACHE, ignoreSearch: true });
  // A browser shows no page that came by a redirect, which some hosts make of index.html.
  if (kept) return new Response(kept.body, kept);
  const integrity = LATER[request.url.slice(worker.registration.scope.length)];
  return integrity ? fetchAndKeep(request, integrity) : fetch(request);
}

/**
 * If the host has a newer version by now, that is tried, and not kept.
 * @param {Request} request
 * @param {string} integrity
 */
async function fetchAndKeep(request, integrity) {
  const ours = await fetch(request.url, { integrity, cache: "no-cache" }).catch(() => undefined);
  if (ours) await (await caches.open(CACHE)).put(request, ours.clone()).catch(() => {});
  return ours ?? fetch(request);
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => event.respondWith(answer(event.request)));
// A page says so once it has loaded, so that it never gets files of two versions.
worker.addEventListener("message", () => worker.skipWaiting());
