// The REST API.

import { useEffect, useState } from "../vendor/libraries.js";
import { key, server } from "./address.js";

/** A request that failed. Its status is 0 if the server gave no answer. */
export class RequestError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function request(method, path, body) {
  const json = body !== undefined && !(body instanceof Blob);
  const response = await fetch(new URL(`api/${path}`, server), {
    method,
    headers: { authorization: `Bearer ${key}`, ...(json && { "content-type": "application/json" }) },
    body: json ? JSON.stringify(body) : body,
  }).catch(() => Promise.reject(new RequestError(0, "The server can't be reached.")));
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new RequestError(response.status, problem.detail);
}

export async function send(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? null : response.json();
}

export const get = (path) => send("GET", path);
export const jobPath = (id) => `jobs/${encodeURIComponent(id)}`;

/** The {value, error} of `load`, which runs again when one of `triggers` changes. The last value stays meanwhile. */
export function useLoaded(load, triggers) {
  const [state, setState] = useState({});
  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setState({ value }),
      (error) => wanted && setState(({ value }) => ({ value, error })),
    );
    return () => (wanted = false);
  }, triggers);
  return state;
}

/** A number that goes up at this interval: a trigger for what the server doesn't announce. */
export function useTicks(milliseconds) {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTicks((count) => count + 1), milliseconds);
    return () => clearInterval(timer);
  }, []);
  return ticks;
}
