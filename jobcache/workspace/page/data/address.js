// The page's address is #key/view/job. Browsers send none of that part to a server.

import { signal } from "../vendor/libraries.js";

const parts = () => location.hash.slice(1).split("/");

export const [key] = parts();
export const [workspaceId] = key.split(".");
export const server = new URL("../../", import.meta.url);
export const pageFolder = new URL("../", import.meta.url);
export const link = (...place) => `#${[key, ...place.map(encodeURIComponent)].join("/")}`;

function place() {
  const [view, jobId] = parts().slice(1).map(decodeURIComponent);
  return { view, jobId };
}

export const route = signal(place());

addEventListener("hashchange", () => {
  if (parts()[0] === key) route.value = place();
  else location.reload();
});
