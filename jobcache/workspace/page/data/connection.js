// The websocket. It speaks y-websocket, and two more kinds of message, which server/dialects.py explains.

import { batch, encode, readVarString, readVarUint, signal, WebsocketProvider, writeVarUint } from "../vendor/libraries.js";
import { key, server, workspaceId } from "./address.js";
import { doc } from "./document.js";
import { ads, takeAds } from "./jobs.js";
import { forgetLink, knownLinks, openStore, recall, remember, store } from "./offline.js";

const [NEWS, RECEIPT] = [100, 101];
const WRONG_LINK = 4401;
const UNSAVED = `unsaved ${workspaceId}`;

/** "loading", "open" or "refused". */
export const stage = signal("loading");
export const mayEdit = signal(false);
export const isDown = signal(false);
export const sharedSideProblem = signal(null);
/** Goes up whenever anything but a job has changed on the server, such as a link or a device. */
export const serverChanges = signal(0);
/** Whether the server has all of our edits on its disk. It is null until we make one. */
export const isSaved = signal(recall(UNSAVED) ? false : null);

const provider = new WebsocketProvider(server.href.replace("http", "ws"), "live", doc, {
  protocols: ["jobcache", key], // The key stays out of the address, and so out of any proxy's log.
  connect: false,
  disableBc: true,
  shouldReconnect: ({ code }) => code !== WRONG_LINK,
});
let edits = 0;
let keepingAds;

export async function connect() {
  if (!/^\w+\.[\w-]+$/.test(key)) return (stage.value = "refused");
  await openStore();
  const known = knownLinks.value.find((each) => each.key === key);
  const keptAds = known && (await store?.get("ads"));
  if (keptAds) {
    takeAds(keptAds, { whole: true });
    mayEdit.value = known.mayEdit;
    stage.value = "open";
  }
  provider.connect();
}

/** Try now, without waiting for the next attempt. */
export const reconnect = () => provider.connect();

/** Resolves once the server has our edits, for a request that depends on them. */
export async function whenSaved() {
  const { promise, resolve } = Promise.withResolvers();
  const stops = [isSaved, isDown].map((state) => state.subscribe(() => (isSaved.peek() !== false || isDown.peek()) && resolve()));
  await promise;
  for (const stop of stops) stop();
}

function askForReceipt() {
  if (!provider.synced || isSaved.value !== false || !mayEdit.value) return;
  provider.ws.send(encode((encoder) => [RECEIPT, edits].forEach((number) => writeVarUint(encoder, number))));
}

doc.on("update", (_update, _origin, _doc, { local }) => {
  if (!local) return;
  edits += 1;
  if (isSaved.value !== false) remember(UNSAVED, true);
  isSaved.value = false;
  askForReceipt();
});

provider.messageHandlers[RECEIPT] = (_reply, message) => {
  if (readVarUint(message) !== edits) return;
  remember(UNSAVED, null);
  isSaved.value = true;
};

provider.messageHandlers[NEWS] = (_reply, message) => {
  const news = JSON.parse(readVarString(message));
  batch(() => {
    takeAds(news.ads, news);
    mayEdit.value = news.access === "edit";
    sharedSideProblem.value = news.problem;
    if (news.beyond_jobs) serverChanges.value += 1;
  });
  if (!news.whole && !Object.keys(news.ads).length) return;
  clearTimeout(keepingAds);
  keepingAds = setTimeout(() => store?.set("ads", Object.fromEntries(ads)), news.whole ? 0 : 500);
};

provider.on("sync", (synced) => {
  if (!synced) return;
  isDown.value = false;
  stage.value = "open";
  askForReceipt();
});

provider.on("connection-close", (event) => {
  if (event?.code !== WRONG_LINK) return (isDown.value = true);
  stage.value = "refused";
  forgetLink({ keepDocument: isSaved.value === false });
});

addEventListener("beforeunload", (event) => isSaved.value === false && !store && event.preventDefault());
