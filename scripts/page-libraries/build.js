// Bundles libraries.js into the page's vendor folder, with the licence of each package that went in.
// The result is committed, so that nobody needs Node.js to install or run jobcache.

import { globSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
const VENDOR = "../../jobcache/workspace/page/vendor";

const { metafile } = await build({
  entryPoints: ["libraries.js"],
  outdir: VENDOR,
  bundle: true,
  minify: true,
  format: "esm",
  legalComments: "none",
  banner: { js: "// Built by scripts/page-libraries/build.js. The authors and licences are in LICENSES.txt." },
  metafile: true,
});

const folders = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = [...folders].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`));
  const [licence] = globSync(`${folder}/LICEN[CS]E*`);
  return `==== ${name} ${version} ====\n\n${readFileSync(licence, "utf8").trim()}\n`;
});
writeFileSync(`${VENDOR}/LICENSES.txt`, notices.join("\n"));
