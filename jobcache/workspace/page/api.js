// The REST API. The address is #key/view/detail, and browsers send none of that part.

import { clickOver } from "./dom.js";

export const key = location.hash.slice(1).split("/")[0];
export const server = new URL("../", import.meta.url);
export const link = (...parts) => `#${[key, ...parts.map(encodeURIComponent)].join("/")}`;

let writes = 0;
let lastEdit = Promise.resolve();

export async function request(method, path, body) {
  const json = body !== undefined && !(body instanceof Blob);
  const response = await fetch(new URL(`api/${path}`, server), {
    method,
    headers: { authorization: `Bearer ${key}`, ...(json && { "content-type": "application/json" }) },
    body: json ? JSON.stringify(body) : body,
  }).catch(() => fail(0, "The server can't be reached."));
  if (method !== "GET") writes += 1;
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  fail(response.status, problem.detail);
}

function fail(status, message) {
  throw Object.assign(new Error(message), { status });
}

/** Edits go one after another, or a slow one could overwrite the next. */
export function send(method, path, body) {
  const exchange = async () => {
    const response = await request(method, path, body);
    return response.status === 204 ? null : response.json();
  };
  if (method !== "PATCH") return exchange();
  return (lastEdit = lastEdit.then(exchange, exchange));
}

/** Read, and read again if we wrote meanwhile, so that an old answer never undoes what was just typed. */
export async function get(path) {
  const before = writes;
  const answer = await send("GET", path);
  await clickOver();
  return before === writes ? answer : get(path);
}

export const jobPath = (id) => `jobs/${encodeURIComponent(id)}`;
export const setJob = (id, changes) => send("PATCH", jobPath(id), changes);
