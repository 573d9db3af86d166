// Importing a list of links, or a spreadsheet.

import { send } from "./api.js";
import { h, labelled, toast } from "./dom.js";

export function importer() {
  const outcome = h("p.muted", { role: "status" }, "Links, one a line, or a spreadsheet saved as CSV with a column of links.");

  async function onchange({ target }) {
    const [file] = target.files;
    const kind = file.name.match(/\.([a-z]{1,10})$/i)?.[1].toLowerCase() ?? "txt";
    outcome.className = "muted";
    outcome.textContent = await send("POST", `imports?kind=${kind}`, file).then(report, (error) => {
      outcome.className = "notice warn";
      return error.message;
    });
    target.value = "";
  }

  function report({ added, known, skipped }) {
    const text = [
      `Added ${added.length}.`,
      known.length && `${known.length} tracked already.`,
      skipped.length && `${skipped.length} left out for want of a link: ${skipped.slice(0, 10).join("; ")}`,
    ].filter(Boolean).join(" ");
    toast(text); // the board may have taken this form's place
    return text;
  }

  return [labelled("Import a list", h("input", { type: "file", accept: ".csv,.tsv,.txt,.jsonl,.parquet", onchange })), outcome];
}
