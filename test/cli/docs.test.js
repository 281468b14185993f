import fs from "node:fs";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readManifestFile } from "#host/catalog/manifest.js";
import { parsePluginFile } from "#host/catalog/spec.js";
import { parsePlan } from "#host/engine/model/parse.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { saved } from "../catalog/registry.js";
import { reconcilium } from "../support/host.js";
import { wat } from "../support/wat.js";
import { misstatedLimits } from "./limits-table.js";

const read = (file) => fs.readFileSync(file, "utf8");
const page = (name) => read(`docs/${name}.md`);
const exampleIn = (text, language = "yaml") => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(text)[1];

const PAGES = [
  ...fs.readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
  ...["plugins", "plugins/examples"].flatMap((it) => fs.readdirSync(it).map((name) => `${it}/${name}/README.md`)),
].filter((file) => fs.existsSync(file));

test("the manifest and the Plugin that the docs show are valid", async () => {
  assert.is((await readManifestFile(saved("plugin.yaml", exampleIn(page("manifest"))))).name, "replicator");
  assert.is(parsePluginFile(Buffer.from(exampleIn(page("operating"))), "example")[0].name, "replicator");
});

test("the README shows the plugin that init writes", () => {
  assert.is(exampleIn(read("README.md"), "ts"), read("host/author/init/template/typescript/index.ts"));
});

test("the module that the ABI page shows gives a plan", async () => {
  const limits = { memoryBytes: 2 ** 20, timeMs: 60_000 };
  const guest = await createInlineSandbox().load(wat(exampleIn(page("abi"), "wat")), limits);
  const { plan } = await guest.call({ request: "{}", read() {} });
  assert.equal(parsePlan(plan), { status: { seen: true } });
});

test("the docs have every flag of the operator's commands", async () => {
  for (const [command, name] of Object.entries({
    run: "cli",
    rbac: "cli",
    pull: "cli",
    diff: "preview",
    dev: "preview",
  })) {
    const flags = (await reconcilium([command, "--help"])).stdout.match(/(?<=^ {2}(-\w, )?)--[-\w]+/gm);
    assert.equal(
      flags.filter((flag) => !["--output", "--file", "--help"].includes(flag) && !page(name).includes(flag)),
      [],
    );
  }
});

test("the table of limits has each limit that the code has, in its own row", () => {
  assert.equal(misstatedLimits(page("limits")), []);
});

test("the check of that table notices two numbers that have changed places", () => {
  const swapped = page("limits")
    .replace(/(\| Children\b[^|]+\| )10,000/, "$11,000")
    .replace(/(\| Patches +\| )1,000/, "$110,000");
  const added = misstatedLimits(swapped).filter((problem) => !misstatedLimits(page("limits")).includes(problem));
  assert.equal(added, ["children is 10,000, but its row says 1,000", "patches is 1,000, but its row says 10,000"]);
});

test("the tour of the code names only classes, functions and files that exist", () => {
  const files = fs.readdirSync("host", { recursive: true }).filter((file) => file.endsWith(".ts"));
  const source = files.map((file) => read(`host/${file}`)).join("\n");
  const [, tour] = /## From an event to a write(.*?)\n## /s.exec(page("architecture"));
  const names = tour.match(/(?<=`)\w*[A-Z]\w+(?=`)/g);
  const isDeclared = (name) => new RegExp(`export (class|interface|function|async function) ${name}\\b`).test(source);
  const rows = [...page("architecture").matchAll(/^\| `(host\/\w+)`.*`(\S+\.ts)` +\|$/gm)];
  assert.ok(names.length > 20 && rows.length > 10);
  assert.equal(
    names.filter((name) => !isDeclared(name)),
    [],
  );
  assert.equal(
    rows.map(([, folder, file]) => `${folder}/${file}`).filter((file) => !fs.existsSync(file)),
    [],
  );
});

test("every link leads to a file and a heading, and the index leads to every page", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^-\w ]/g, "")
      .replaceAll(" ", "-");
  for (const file of ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...PAGES]) {
    // A generic call in Go looks like a link.
    const prose = read(file).replace(/^```go[^]*?^```$/gm, "");
    for (const [link, target, anchor] of prose.matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const linked = target ? path.join(path.dirname(file), target) : file;
      assert.ok(fs.existsSync(linked), `${file}: ${link}`);
      if (!anchor) continue;
      const anchors = [...read(linked).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
      assert.ok(anchors.includes(anchor), `${file}: ${link}`);
    }
  }
  assert.equal(
    PAGES.filter((file) => !new RegExp(`\\(${path.relative("docs", file)}[)#]`).test(page("README"))),
    ["docs/README.md"],
  );
  assert.match(read("README.md"), "(docs/README.md)");
});

test.run();
