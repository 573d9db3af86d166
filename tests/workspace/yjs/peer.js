// A Yjs client that a test steers: each line of input is a JSON command, answered by a line of JSON.

import { createInterface } from "node:readline";
import { WebsocketProvider } from "y-websocket";
import * as Y from "yjs";

const [server, key] = process.argv.slice(2);
const doc = new Y.Doc();
const jobs = doc.getMap("jobs");
const connection = new WebsocketProvider(`${server}/sync`, key, doc, { disableBc: true });
let closeCode = null;
connection.on("connection-close", (event) => (closeCode = event?.code ?? closeCode));

const commands = {
  state: () => ({
    synced: connection.synced,
    closeCode,
    jobs: jobs.toJSON(),
    names: [...connection.awareness.getStates().values()].map((state) => state.name),
  }),
  set: (id, name, value) => jobs.get(id).set(name, value),
  type: (id, name, index, text) => jobs.get(id).get(name).insert(index, text),
  add: (id, url) => jobs.set(id, new Y.Map([["url", url]])),
  addEveryKind: (id) => doc.transact(() => {
    const [columns, rich] = [jobs.get(id).get("custom_columns"), new Y.Text()];
    rich.insert(0, "héllo", { bold: true });
    rich.insertEmbed(2, { image: "cat" });
    const plain = [NaN, undefined, null, true, -70_000, 0.5, 0.1, 2n ** 62n, { a: [new Uint8Array(2)] }];
    const kinds = [plain, new Uint8Array(3), rich, new Y.XmlElement("p"), new Y.Doc(), Y.Array.from([1, 2])];
    kinds.forEach((value, index) => columns.set(`kind ${index}`, value));
    columns.set("last", new Y.Map([["soon", "deleted"]]));
    columns.set("last", "done");
  }),
  introduce: (name) => connection.awareness.setLocalStateField("name", name),
  disconnect: () => connection.disconnect(),
  connect: () => connection.connect(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  const answer = commands[name](...values);
  console.log(JSON.stringify(name === "state" ? answer : null));
}
process.exit();
