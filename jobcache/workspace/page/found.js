// A list of shared ads, each of which can be read and tracked.

import { link, send } from "./api.js";
import { button, fill, h, outLink } from "./dom.js";
import { avatar, byline, chips, prose, titleOf, when } from "./format.js";
import { mayEdit } from "./live.js";

/** `load` takes a promise of ads. Only the latest one is shown. */
export function adList(view, nothing) {
  const element = h("div.stack", { ariaLive: "polite" });
  let latest;

  async function load(promise, ifNone = nothing) {
    latest = promise;
    fill(element, h("p.muted", "Looking…"));
    const shown = await promise.then(
      (ads) => (ads.length ? ads.map((ad) => found(ad, view)) : h("p.muted", ifNone)),
      (error) => h("p.notice.warn", error.message),
    );
    if (latest === promise) fill(element, shown);
  }
  return { element, load };
}

function found(ad, view) {
  const tracked = (id) => h("a.button.tracked", { href: link(view, id), "data-key": "track" }, "✓ Tracked");
  const track = async () => fill(action, tracked((await send("POST", "jobs", { url: ad.url })).job_id));
  const action = h(
    "div",
    ad.job_id ? tracked(ad.job_id) : mayEdit() && button("Track", track, { ariaLabel: `Track ${titleOf(ad)}`, "data-key": "track" }),
  );
  return h(
    "article.card.row.found",
    avatar(ad),
    h(
      "div.grow.stack.tight",
      h("h3", outLink(ad.url, titleOf(ad))),
      h("p.muted", [byline(ad), ad.posted_at && when(ad.posted_at)].filter(Boolean).join(" · ")),
      chips(ad),
      ad.description && h("details", h("summary", "Read the ad"), prose(ad.description)),
    ),
    action,
  );
}
