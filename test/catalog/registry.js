// A real docker-registry on loopback, and the programs that stand on its other side.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { launch, scratchFolder } from "../support/host.js";
import { tool } from "../support/tools.js";
import { until } from "../support/until.js";

export const LOGIN = { username: "ada", password: "open sesame" };
const BCRYPT_OF_PASSWORD = "$2y$04$reconciliumtestsaltabuEE.QTTJ9IIox1RQX6wfb8vi.x/zuOI2";

export const dockerConfig = (host, { username, password } = LOGIN) => ({
  auths: { [host]: { auth: Buffer.from(`${username}:${password}`).toString("base64") } },
});

export function saved(name, contents) {
  const file = path.join(scratchFolder(), name);
  fs.writeFileSync(file, contents, { mode: 0o755 });
  return file;
}

export async function serve(handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { host: `127.0.0.1:${server.address().port}`, stop: () => void server.close().closeAllConnections() };
}

export async function startRegistry({ login = false, token, tls } = {}) {
  const folder = scratchFolder();
  const htpasswd = { realm: "test", path: saved("htpasswd", `${LOGIN.username}:${BCRYPT_OF_PASSWORD}\n`) };
  const config = {
    version: 0.1,
    storage: { filesystem: { rootdirectory: folder } },
    http: { addr: "127.0.0.1:0", relativeurls: true, tls },
    ...(login && { auth: { htpasswd } }),
    ...(token && { auth: { token } }),
  };
  const registry = launch(await tool("docker-registry"), ["serve", saved("config.yml", JSON.stringify(config))]);
  const [, host] = await until("the registry listens", () => /listening on (127\.0\.0\.1:\d+)/.exec(registry.stderr));
  return {
    host,
    /** Where it keeps a blob or a manifest. */
    fileOf: (digest) =>
      path.join(folder, "docker/registry/v2/blobs/sha256", digest.slice(7, 9), digest.slice(7), "data"),
    stop: () => (registry.child.kill(), registry.exited),
  };
}

export async function run(name, args, options) {
  const { code, stdout, stderr } = await launch(await tool(name), args, options).exited;
  if (code !== 0) throw new Error(`${name} ${args.join(" ")} failed:\n${stderr}`);
  return stdout;
}

/** A cosign key pair. It signs without a transparency log, so that cosign talks to the registry alone. */
export async function signer() {
  const options = { cwd: scratchFolder(), env: { COSIGN_PASSWORD: "" } };
  await run("cosign", ["generate-key-pair"], options);
  const offline = ["--yes", "--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false"];
  return {
    publicKey: path.join(options.cwd, "cosign.pub"),
    sign: (pinned, ...flags) => run("cosign", ["sign", ...offline, ...flags, pinned], options),
    attest: (pinned) => run("cosign", ["attest", ...offline, `--predicate=${saved("p.json", "{}")}`, pinned], options),
  };
}
