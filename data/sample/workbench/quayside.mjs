// An adapter in JavaScript, for the invented site in quayside.har. It speaks JSON lines on standard
// input and output, and asks the device for each page: it has no network of its own.
import { createInterface } from "node:readline";

const spec = {
  id: "quayside-js",
  version: "1",
  label: "Quayside Jobs",
  method: "api",
  patterns: ["https://jobs\\.quayside\\.example($|[/?])"],
};

const idOf = (url) => url.match(/\/job\/(\d+)/)?.[1];

async function discover(source) {
  if (idOf(source)) return { discovery: { urls: [source], complete: true } };
  const { jobs } = await fetchJson(new URL("/api/jobs", source), "not_found");
  if (!Array.isArray(jobs)) throw failure("bad_response", "The answer has no list of jobs.");
  return { discovery: { urls: jobs.map((job) => new URL(job.path, source).href), complete: true } };
}

async function observe(url) {
  const id = idOf(url);
  if (!id) throw failure("not_ad", `${url} is not one ad.`);
  const job = await fetchJson(new URL(`/api/jobs/${id}`, url), "closed");
  if (!job?.name) throw failure("bad_response", "The answer has no title.");
  const from = (key) => ({ value: job[key], evidence: `$.${key}` });
  return {
    ad: {
      source_id: from("id"),
      title: from("name"),
      organization: from("employer"),
      location: from("place"),
      salary: from("pay"),
      employment_type: from("hours"),
      posted_at: from("published"),
      description_html: from("body"),
    },
  };
}

// The rest is the same in every adapter.

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const send = (message) => console.log(JSON.stringify(message));
const receive = async () => JSON.parse((await lines.next()).value ?? "null");
const failure = (code, message) => ({ failure: { code, message } });

async function fetchJson(url, missing) {
  send({ fetch: { url } });
  const answer = await receive();
  if (answer.failure) throw answer;
  const { status, text } = answer.response;
  if (status === 404 || status === 410) throw failure(missing, `${url} answered ${status}.`);
  if (status !== 200) throw failure("bad_response", `${url} answered ${status}.`);
  try {
    return JSON.parse(text);
  } catch {
    throw failure("bad_response", `${url} answered with something other than JSON.`);
  }
}

const calls = { describe: () => ({ spec }), discover, observe };
for (let asked; (asked = await receive()); ) {
  try {
    send(await calls[asked.call](asked.url));
  } catch (thrown) {
    if (!thrown.failure) throw thrown;
    send(thrown);
  }
}
