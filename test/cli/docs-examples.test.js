// The examples in the operators' pages. docs.test.js has the links, and the guides to languages have suites of their own.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { Ajv } from "ajv";
import { Command } from "commander";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { formatListing } from "#host/admin/approve.js";
import { formatPreview } from "#host/admin/diff/text.js";
import { installationOf } from "#host/admin/install.js";
import { parsePluginFile } from "#host/catalog/spec.js";
import { checkGauges } from "#host/engine/report/gauges.js";
import { Metrics } from "#host/operate/metrics/metrics.js";
import { saved } from "../catalog/registry.js";
import { reconcilium } from "../support/host.js";
import { tool } from "../support/tools.js";

const read = (file) => fs.readFileSync(file, "utf8");
const BUNDLED = fs.readdirSync("plugins").filter((name) => fs.existsSync(`plugins/${name}/plugin.yaml`));
const PAGES = [
  "README.md",
  ...BUNDLED.map((name) => `plugins/${name}/README.md`),
  ..."README cli concepts deletes drift guarantees inspector limits metrics operating preview recovery replicas security traces"
    .split(" ")
    .map((name) => `docs/${name}.md`),
];

const blocksIn = (file, language) =>
  [...read(file).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\`$`, "gm"))].map(([, text]) => text);
const YAML = PAGES.flatMap((file) => blocksIn(file, "yaml"));
const isValues = (text) => text.startsWith("# The chart's values");

const commands = (await reconcilium(["--help"])).stdout.split("\nCommands:")[1].match(/(?<=^ {2})(?!help)[a-z]+/gm);
const registrars = await Promise.all(commands.map((name) => import(`#host/cli/${name}.js`)));

/** The real command line, with each command's action taken out. */
function commandLine() {
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  for (const { register } of registrars) register(program);
  for (const command of program.commands) command.action(() => {});
  return program;
}

/** Throws where the command line would refuse these words. */
function parsed(line) {
  const words = line.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, ""));
  const program = commandLine().parse(words, { from: "user" });
  return program.commands.find((command) => command.name() === words[0]);
}

const LINES = PAGES.flatMap((file) => blocksIn(file, "(?:sh|console)")).flatMap(
  (text) => text.match(/(?<=(^|^\$ |\$\()reconcilium )[^|#)\n]+/gm) ?? [],
);

test("the command line takes each command in an example", () => {
  assert.ok(LINES.length > 20);
  process.env.RECONCILIUM_INSPECTOR = /export RECONCILIUM_INSPECTOR='(.*)'/.exec(read("docs/inspector.md"))[1];
  for (const line of LINES) assert.not.throws(() => parsed(line), line);
  assert.throws(() => parsed("approve replicator --yse"), /unknown option/);
});

test("each command in the text exists, with its flags", () => {
  const program = commandLine();
  for (const file of [...PAGES, "CHANGELOG.md"]) {
    for (const [text, name, rest] of read(file).matchAll(/`reconcilium ([a-z]+)([^`|]*)/g)) {
      const command = program.commands.find((it) => it.name() === name);
      assert.ok(command, `${file}: ${text}`);
      const flags = command.options.flatMap(({ short, long }) => [short, long]);
      for (const flag of rest.match(/(?<=\s)--?[a-z][-\w]*/g) ?? [])
        assert.ok(flags.includes(flag), `${file}: ${text}`);
    }
  }
});

test("each bundled plugin installs as its README says", async () => {
  const printed = [];
  for (const command of LINES.filter((line) => line.startsWith("install ")).map(parsed)) {
    if (BUNDLED.includes(command.args[0])) printed.push(await installationOf(command.args[0], command.opts()));
  }
  for (const text of YAML.filter((it) => !isValues(it))) {
    const [{ source }] = parsePluginFile(Buffer.from(text), "example");
    if (source.bundled) printed.push(await installationOf(saved("example.yaml", text), {}));
  }
  const names = printed.map(({ yaml }) => parsePluginFile(Buffer.from(yaml), "printed")[0].source.bundled);
  assert.equal([...new Set(names)].sort(), BUNDLED);
});

test("the chart takes the values in the examples", () => {
  const isValid = new Ajv({ strict: false }).compile(JSON.parse(read("deploy/helm/reconcilium/values.schema.json")));
  const examples = YAML.filter(isValues);
  assert.ok(examples.length > 0);
  for (const text of examples) assert.ok(isValid(parse(text)), text + JSON.stringify(isValid.errors));
});

const settingsIn = (namespace) => ({ apiVersion: "v1", kind: "ConfigMap", namespace, name: "settings" });

test("approve prints a hold as the page on deletes shows it", () => {
  const entry = { action: "delete", owner: "default/settings", why: "upgrade" };
  const held = ["blue", "red"].map((namespace) => ({ ...entry, target: settingsIn(namespace) }));
  const listing = formatListing({ plugin: "replicator", reason: "UpgradeHeld", held, others: [] });
  assert.match(blocksIn("docs/deletes.md", "console")[0], `replicator\n${listing}\n\nApprove?`);
});

test("diff prints writes as the page on previews shows them", () => {
  const write = { plugin: "replicator", owner: settingsIn("default") };
  const writes = [
    { ...write, action: "delete", target: settingsIn("red"), changes: [] },
    { ...write, action: "create", target: settingsIn("shop"), changes: [{ path: ".data.level", after: '"info"' }] },
  ];
  const none = { requests: [], admission: [], held: [], warnings: [], errors: [] };
  const printed = formatPreview({ ...none, writes, objects: 1, totals: { create: 1, change: 0, delete: 1 } });
  assert.match(blocksIn("docs/preview.md", "console")[0], `\n${printed}\n`);
});

test("the plan on the metrics page gives the gauge that it shows", async () => {
  const { metrics } = new Function(blocksIn("docs/metrics.md", "ts")[0])();
  const call = { plugin: "failover", reconciler: "main", object: { namespace: "shop", name: "db" } };
  const { gauges } = checkGauges(metrics, call, { redact: (text) => text, reveals: () => false });
  const report = { plugins: [], caches: [], reviews: { entries: 0, hits: 0, misses: 0 } };
  assert.match(await new Metrics().render(report, [], undefined, gauges), blocksIn("docs/metrics.md", "text")[0]);
});

test("promtool takes the alerts, which name only metrics in the tables", async () => {
  const [alerts] = blocksIn("docs/metrics.md", "promql");
  for (const name of alerts.match(/reconcilium_\w+/g)) assert.match(read("docs/metrics.md"), `| \`${name}\``);
  const rules = alerts
    .trim()
    .split("\n")
    .map((expr, index) => ({ alert: `Example${index}`, expr }));
  const file = saved("rules.yaml", JSON.stringify({ groups: [{ name: "manual", rules }] }));
  const { status, stdout, stderr } = spawnSync(await tool("promtool"), ["check", "rules", file], { encoding: "utf8" });
  assert.is(status, 0, stdout + stderr);
});

test.run();
