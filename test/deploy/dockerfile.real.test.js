// A quick stand-in for `npm run test:image`. The Dockerfile's steps are done in folders, on the installed dependencies.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { VERSION } from "#host/base/version.js";
import { childOf, copier, parent } from "../catalog/modules.js";
import { saved, serve, signer, startRegistry } from "../catalog/registry.js";
import { startCluster } from "../support/cluster.js";
import { launch, scratchFolder, startHost } from "../support/host.js";
import { until } from "../support/until.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const KEPT_PLUGIN = "reloader";

function copy(words, from, to) {
  const target = path.join(to, words.at(-1));
  for (const source of words.slice(0, -1)) {
    // Docker copies what a folder holds, and not the folder.
    const intoFolder = target.endsWith(path.sep) && fs.statSync(path.join(from, source)).isFile();
    const destination = intoFolder ? path.join(target, path.basename(source)) : target;
    // One plugin shows that the compiler has what it needs.
    const filter = (file) =>
      path.basename(file) === KEPT_PLUGIN ||
      path.dirname(file) !== path.join(ROOT, "plugins") ||
      path.basename(file) === "sdk";
    fs.cpSync(path.join(from, source), destination, { recursive: true, filter });
  }
}

/** Gives the last stage's folder, and its entry point. */
async function followDockerfile() {
  const stages = [];
  let entry;
  for (const line of fs.readFileSync(path.join(ROOT, "deploy/Dockerfile"), "utf8").split("\n")) {
    const [instruction, ...words] = line.replaceAll("/app/", "./").split(" ");
    const cwd = stages.at(-1);
    if (instruction === "FROM") stages.push(scratchFolder());
    else if (instruction === "ENTRYPOINT") entry = JSON.parse(words.join(" "));
    else if (instruction === "COPY" && words[0] === "--from=build") copy(words.slice(1), stages[0], cwd);
    else if (instruction === "COPY") copy(words, ROOT, cwd);
    else if (line.startsWith("RUN npm ci"))
      fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(cwd, "node_modules"));
    else if (line.startsWith("RUN node ")) {
      const { code, stderr } = await launch(process.execPath, words.slice(1), { cwd }).exited;
      assert.is(code, 0, stderr);
    }
  }
  return { folder: stages.at(-1), main: path.join(stages.at(-1), entry.at(-1)) };
}

let image, cluster, registry, collector, host;
const inImage = (...args) => launch(process.execPath, [image.main, ...args], { cwd: image.folder }).exited;

test.before(async () => {
  [image, cluster, registry] = await Promise.all([followDockerfile(), startCluster(), startRegistry()]);
});
test.after(() => Promise.all([host?.kill(), registry?.stop(), collector?.stop(), cluster?.stop()]));

test("the image's label has this version", () => {
  assert.match(fs.readFileSync(path.join(ROOT, "deploy/Dockerfile"), "utf8"), `image.version="${VERSION}"`);
});

test("the image holds neither the compiler nor the code of the other commands", () => {
  const leftOut = ["author", "admin", "demo", "testenv", "cli/main.js.map"].map((name) => `dist/${name}`);
  const libraries = ["assemblyscript", "binaryen", "typescript", "esbuild", "quickjs-wasi"].map(
    (name) => `node_modules/${name}`,
  );
  assert.equal(
    [...leftOut, ...libraries].filter((name) => fs.existsSync(path.join(image.folder, name))),
    [],
  );
  // A link to the checkout's libraries would hide any that the image lacks.
  assert.not.ok(fs.lstatSync(path.join(image.folder, "node_modules")).isSymbolicLink());
});

test("every import in the image resolves, whether or not a test reaches it", async () => {
  const entryPoints = fs
    .readdirSync(path.join(image.folder, "dist"), { recursive: true })
    .map((file) => path.join("dist", file))
    .filter((file) => file.endsWith(".js") && (path.dirname(file) !== "dist/cli" || file.endsWith("run.js")));
  const options = { absWorkingDir: image.folder, platform: "node", format: "esm", outdir: "unused", write: false };
  const contents = entryPoints.map((file) => `import("./${file}");`).join("\n");
  const { errors } = await build({
    ...options,
    stdin: { contents, resolveDir: image.folder },
    bundle: true,
    logLevel: "silent",
  }).catch((error) => error);
  assert.equal(
    errors.map(({ text }) => text),
    [],
  );
});

test("run works there, with all that it loads on demand", async () => {
  const namespace = await cluster.namespace();
  const module = saved("copier.wasm", copier(namespace, { config: { type: "object" } }));
  const pushed = await inImage("push", module, `${registry.host}/copier:v1`);
  assert.is(pushed.code, 0, pushed.stderr);
  const key = await signer();
  await key.sign(pushed.stdout.trim());
  await cluster.create(parent(namespace, "a"));
  const exports = [];
  collector = await serve((request, response) => (exports.push(request.headers["content-type"]), response.end()));
  host = await startHost({
    main: image.main,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://${collector.host}` },
    kubeconfig: cluster.kubeconfig,
    plugins: [
      { name: "copier", source: { oci: pushed.stdout.trim() } },
      { name: KEPT_PLUGIN, source: { bundled: KEPT_PLUGIN } },
    ],
    args: ["--leader-elect", "--inspect=0", `--trust-key=${key.publicKey}`],
  });
  await until("the child is made", () => cluster.get(childOf(namespace, "a")));
  assert.is(await host.metric("reconcilium_plugin_ready"), 2);
  const { url } = await host.logged(/"message":"inspector"/);
  assert.is((await fetch(url)).status, 200);
  await until("why knows of the child", async () =>
    (await inImage("why", "configmap/a-copy", `--inspector=${url}`)).stdout.includes("copier"),
  );
  assert.is(await host.stop(), 0);
  assert.is(exports[0], "application/x-protobuf");
});

test("crd works there, and a command that was left out says so", async () => {
  assert.match((await inImage("crd")).stdout, "plugins.reconcilium.dev");
  for (const args of [["build"], ["demo"], ["inspect", KEPT_PLUGIN]]) {
    const { code, stderr } = await inImage(...args);
    assert.match(stderr, new RegExp(`^error: .*container image.*"${args[0]}".*\\n$`), stderr);
    assert.is(code, 2);
  }
});

test.run();
