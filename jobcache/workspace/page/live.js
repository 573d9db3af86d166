// The workspace as the server last told it. A websocket brings each change, whoever made it.

import { get, key, server } from "./api.js";
import { clickOver } from "./dom.js";

const WRONG_LINK = 4401;

export const live = { jobs: new Map(), workspace: null, connected: false };
export const mayEdit = () => live.workspace.access === "edit";

const reload = oneAtATime(async () => (live.workspace = await get("workspace")));

/** `changed` gets the ids of the changed jobs, and whether anything else changed. */
export function follow(changed, refused) {
  const socket = new WebSocket(new URL("changes", server).href.replace("http", "ws"), ["jobcache", key]);
  socket.binaryType = "arraybuffer";
  socket.onmessage = async ({ data }) => {
    const message = JSON.parse(new TextDecoder().decode(data));
    if (message.all) live.jobs = new Map(message.all.map((job) => [job.job_id, job]));
    for (const [id, job] of Object.entries(message.jobs ?? {})) {
      if (job) live.jobs.set(id, job);
      else live.jobs.delete(id);
    }
    const beyondJobs = Boolean(message.all || message.beyond_jobs);
    if (beyondJobs) await reload().catch(() => socket.close()); // connecting again fetches it all
    await clickOver();
    live.connected = socket.readyState === WebSocket.OPEN;
    if (live.workspace) changed({ jobs: message.all ? [...live.jobs.keys()] : Object.keys(message.jobs), beyondJobs });
  };
  socket.onclose = ({ code }) => {
    live.connected = false;
    if (code === WRONG_LINK) return refused();
    if (live.workspace) changed({ jobs: [], beyondJobs: false });
    setTimeout(follow, 1500, changed, refused);
  };
}

/** Wrap a refresh so that it runs once at a time, and once more if it was called meanwhile. */
export function oneAtATime(refresh) {
  let running;
  let again = false;
  async function run() {
    while (again) {
      again = false;
      await refresh();
    }
  }
  return () => {
    again = true;
    return (running ??= run().finally(() => (running = null)));
  };
}
