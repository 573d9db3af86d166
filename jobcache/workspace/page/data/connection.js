// The websocket. It speaks y-websocket, and two more kinds of message, which server/dialects.py explains.

import { batch, encode, readVarString, readVarUint, signal, WebsocketProvider, writeVarUint } from "../vendor/libraries.js";
import { key, server } from "./address.js";
import { doc } from "./document.js";
import { ads, takeAds } from "./jobs.js";
import { eraseDocument, forgetLink, isKept, isKnown, knownLinks, openStore, store } from "./offline.js";
import { clearUnsent, hasUnsent, noteUnsent, recallTyping } from "./unsent.js";

const [NEWS, RECEIPT] = [100, 101];
const WRONG_LINK = 4401;
const REFUSALS = [4400, 1009]; // The server can't take an update, or it is too large.
const REFUSED_PAUSE_MS = 30_000;

/** "loading", "open" or "shut out". */
export const stage = signal("loading");
export const mayEdit = signal(false);
export const isDown = signal(false);
/** Whether the server closed the connection because of what we sent. */
export const isRefused = signal(false);
export const sharedSideProblem = signal(null);
/** Goes up whenever anything but a job has changed on the server, such as a link or a device. */
export const serverChanges = signal(0);
/** Whether the server has all of our edits on its disk. It is null until we make one. */
export const isSaved = signal(hasUnsent() ? false : null);

const provider = new WebsocketProvider(server.href.replace("http", "ws"), "live", doc, {
  protocols: ["jobcache", key], // The key stays out of the address, and so out of any proxy's log.
  connect: false,
  disableBc: true,
  shouldReconnect: ({ code }) => code !== WRONG_LINK && !REFUSALS.includes(code),
});
let edits = 0;
let keepingAds, retrying;

export async function connect() {
  if (!/^\w+\.[\w-]+$/.test(key)) return (stage.value = "shut out");
  await openStore();
  const known = knownLinks.value.find((each) => each.key === key);
  const keptAds = known && (await store?.get("ads"));
  if (keptAds) {
    takeAds(keptAds, { whole: true });
    mayEdit.value = known.mayEdit;
    stage.value = "open";
  }
  recallTyping();
  provider.connect();
}

/** Drop the edits that the server lacks, with all else that this browser keeps of the document. */
export async function eraseCopy() {
  provider.disconnect();
  clearUnsent();
  isSaved.value = null;
  await eraseDocument();
}

/** Try now, without waiting for the next attempt. */
export const reconnect = () => provider.connect();

/** Resolves once the server has our edits, or can't get them, for a request that depends on them. */
export async function whenSaved() {
  if (!mayEdit.peek()) return;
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
  if (!local || !mayEdit.peek()) return;
  edits += 1;
  if (isSaved.value !== false) noteUnsent();
  isSaved.value = false;
  askForReceipt();
});

provider.messageHandlers[RECEIPT] = (_reply, message) => {
  if (readVarUint(message) !== edits) return;
  clearUnsent();
  isRefused.value = false;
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
  if (event?.code === WRONG_LINK) return shutOut();
  isDown.value = true;
  if (!REFUSALS.includes(event?.code)) return;
  if (mayEdit.value) [isRefused.value, isSaved.value] = [true, false];
  clearTimeout(retrying);
  retrying = setTimeout(reconnect, REFUSED_PAUSE_MS);
});

/** Our link is wrong, or was replaced. The document goes too, unless it has unsent edits or another link here leads to it. */
function shutOut() {
  stage.value = "shut out";
  forgetLink();
  if (isSaved.value !== false && !hasUnsent() && !isKnown()) eraseDocument();
}

addEventListener("beforeunload", (event) => isSaved.value === false && !isKept() && event.preventDefault());
