import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { create } from "tar";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { findControlPlaneBinaries } from "#host/testenv/control-plane/binaries.js";
import { startControlPlane } from "#host/testenv/control-plane/control-plane.js";
import { reservePorts } from "#host/testenv/control-plane/ports.js";
import { scratchFolder } from "../support/host.js";

function folderWith(programs, folder = scratchFolder()) {
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, script] of Object.entries(programs)) {
    fs.writeFileSync(path.join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return folder;
}

const SERVERS = { etcd: "", "kube-apiserver": "" };
const platform = `${process.platform}-${process.arch.replace("x64", "amd64")}`;
const files = new Map();
const server = http.createServer(({ url }, response) =>
  response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
);
const address = (file) => `http://127.0.0.1:${server.address().port}${file}`;

function publish(spoil = (hash) => hash) {
  const cwd = scratchFolder();
  folderWith({ ...SERVERS, kubectl: "", other: "" }, path.join(cwd, "controller-tools/envtest"));
  const archive = create({ cwd, gzip: true, sync: true }, ["controller-tools"]).read();
  const hash = spoil(createHash("sha512").update(archive).digest("hex"));
  const release = (version, file) => ({ [`envtest-${version}-${platform}.tar.gz`]: { hash, selfLink: address(file) } });
  const versions = { "v1.34.2": "/old", "v1.34.10": "/archive", "v1.35.0": "/next" };
  const releases = Object.fromEntries(Object.entries(versions).map(([name, file]) => [name, release(name, file)]));
  files.set("/archive", archive).set("/index", JSON.stringify({ releases }));
}

function find(env, cache = scratchFolder(), version) {
  const options = { version, env: { PATH: "", XDG_CACHE_HOME: cache, ...env }, envtestIndex: address("/index") };
  return findControlPlaneBinaries(options);
}

test.before(async () => {
  process.env.no_proxy = "127.0.0.1";
  await once(server.listen(0, "127.0.0.1"), "listening");
});
test.before.each(() => files.clear());
test.after(() => void server.close());

test("KUBEBUILDER_ASSETS goes before PATH", async () => {
  const [assets, onPath] = [folderWith(SERVERS), folderWith(SERVERS)];
  assert.is((await find({ KUBEBUILDER_ASSETS: assets, PATH: onPath })).etcd, path.join(assets, "etcd"));
  assert.is((await find({ PATH: onPath })).etcd, path.join(onPath, "etcd"));
});

test("micromamba installs into the cache, once", async () => {
  const cache = scratchFolder();
  const PATH = folderWith({ micromamba: `/bin/mkdir -p "$5" && /bin/cp -r "${folderWith(SERVERS)}" "$5/bin"` });
  const found = await find({ PATH }, cache);
  assert.is(found.apiServer, path.join(cache, "reconcilium/kubernetes-1.34.3/bin/kube-apiserver"));
  assert.equal(await find({}, cache), found);
});

test("a chosen version is installed beside the others, whatever is at hand", async () => {
  const cache = scratchFolder();
  const micromamba = `[ "$8" = kubernetes-server=1.30 ] && /bin/mkdir -p "$5" && /bin/cp -r "${folderWith(SERVERS)}" "$5/bin"`;
  const PATH = folderWith({ ...SERVERS, micromamba });
  const { apiServer } = await find({ PATH, KUBEBUILDER_ASSETS: PATH }, cache, "1.30");
  assert.is(apiServer, path.join(cache, "reconcilium/kubernetes-1.30/bin/kube-apiserver"));
  publish();
  assert.match((await find({}, cache, "1.34")).etcd, "envtest-1.34");
});

test("where micromamba fails, the newest envtest archive of the same minor version is used", async () => {
  publish();
  const { etcd, controllerManager } = await find({ PATH: folderWith({ micromamba: "exit 1" }) });
  assert.equal(fs.readdirSync(path.dirname(etcd)).sort(), ["etcd", "kube-apiserver", "kubectl"]);
  assert.is(controllerManager, undefined);
});

test("an archive with another digest is refused, and leaves nothing in the cache", async () => {
  publish((hash) => [...hash].reverse().join(""));
  const cache = scratchFolder();
  assert.match((await find({}, cache).catch((error) => error)).message, "does not match the SHA-512");
  assert.equal(fs.readdirSync(path.join(cache, "reconcilium")), []);
});

test("with no way to get them, the error says what was tried and what to install", async () => {
  const { name, message } = await find({ PATH: folderWith({ conda: "echo offline >&2; exit 1" }) }).catch(
    (error) => error,
  );
  assert.is(name, "Failure");
  assert.match(message, /conda-forge: offline[^]*answered 404[^]*Install micromamba[^]*KUBEBUILDER_ASSETS/);
});

test("reservations made side by side never share a port", async () => {
  const blocks = await Promise.all(Array.from({ length: 200 }, reservePorts));
  for (const block of blocks) block.release();
  assert.is(new Set(blocks.flatMap(({ apiServer, etcd, etcdPeer }) => [apiServer, etcd, etcdPeer])).size, 600);
});

test("a program that ends at its start is reported with its last words", async () => {
  process.env.KUBEBUILDER_ASSETS = folderWith({ ...SERVERS, etcd: "echo disk full; exit 3" });
  assert.is((await startControlPlane().catch((error) => error)).message, "etcd ended with code 3:\ndisk full");
});

test.run();
