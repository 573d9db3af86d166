// Lets the page load while its server is down.
// data/offline.js fills the cache, with the page's own files only.

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("fetch", (event) => {
  const path = event.request.url.split("#")[0].slice(registration.scope.length);
  if (path === "") event.respondWith(freshOrKept(event.request));
  // The folder's name holds a hash of its files, so a kept one is never out of date.
  if (path.startsWith("page-")) event.respondWith(caches.match(event.request).then((kept) => kept ?? fetch(event.request)));
});

async function freshOrKept(request) {
  const fresh = await fetch(request).catch(() => Response.error());
  const down = fresh.type === "error" || fresh.status >= 500; // A proxy answers for a server that is down.
  return (down && (await caches.match(request))) || fresh;
}
