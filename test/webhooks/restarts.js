// What an earlier host has left in the cluster.
import { Agent, request } from "undici";
import * as assert from "uvu/assert";
import { freePort } from "../support/free-port.js";
import { until } from "../support/until.js";
import { hook, withHooks } from "./definitions.js";
import { cluster, HOST_NAMESPACE, MUTATING, refusalOf, steadily, twoVersionCrd } from "./setup.js";
import {
  CONFIGURATION,
  configMap,
  hostSuite,
  install,
  namespace,
  SECRET,
  stamped,
  start,
  stop,
  tryCreate,
  unregisterAll,
} from "./one-host.js";

export const test = hostSuite("restarts");

const policy = withHooks("policy", [hook("stamp", "mutate")]);
const at = (port) => ({ listen: { host: "127.0.0.1", port } });
const clientConfig = async () => (await cluster.get({ ...MUTATING, name: CONFIGURATION })).webhooks[0].clientConfig;

/** A GET gets 405 with a valid token, and otherwise 404. */
async function isValid({ url, caBundle }) {
  const dispatcher = new Agent({ connect: { ca: atob(caBundle) } });
  const { statusCode } = await request(url, { dispatcher }).finally(() => dispatcher.destroy());
  return statusCode === 405;
}

/** Brings the end of the previous token forward. The test of replicas waits for it. */
async function isRetired(config) {
  const DUE = "reconcilium.dev/next-step";
  const isDue = ({ data, metadata }) => data["previous.token"] && metadata.annotations[DUE];
  await until("a new token is registered", async () => isDue(await cluster.get(SECRET)), { timeoutMs: 20_000 });
  await cluster.patch(SECRET, { metadata: { annotations: { [DUE]: new Date().toISOString() } } });
  await until("the old one is refused", async () => !(await isValid(config)));
}

test("a token that an error has shown stops working, after a restart or after the API server gave up", async () => {
  const settings = at(await freePort());
  await start(settings);
  await install(policy, stamped);
  const first = await clientConfig();
  await stop();
  assert.match(await refusalOf(cluster.create(configMap("a", {}))), first.url);

  await start(settings);
  const impatience = new AbortController();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const guest = {
    unload() {},
    clone: () => guest,
    async call({ request }) {
      if (request.includes('"hang"')) {
        impatience.abort();
        await held;
      }
      return { end: "plan", plan: "{}", logs: [], durationMs: 0 };
    },
  };
  await install({ ...policy, guest });
  const stream = steadily((count) => cluster.create(configMap(`c${count}`, {})));
  try {
    await isRetired(first);
    const second = await clientConfig();
    assert.ok(await isValid(second));
    assert.match(await refusalOf(tryCreate({ hang: "" }, "", impatience.signal)), "aborted");
    await isRetired(second);
    await stream.more();
  } finally {
    release();
    await stream.stop();
  }
  assert.equal(stream.errors, []);
});

test("a host under another -f path takes over what it registered under the old one", async () => {
  const crd = twoVersionCrd("Sprocket");
  const conversions = [{ name: "sprocket", group: "hooks.example.com", kind: "Sprocket" }];
  const named = (name) => ({ ...policy, name, conversions, crds: [crd] });
  const answer = (object, { to }) => (to ? { object } : stamped(object));
  const names = async (kind) => (await cluster.list(kind)).map(({ metadata }) => metadata.name);
  const secrets = { apiVersion: "v1", kind: "Secret", labelSelector: "reconcilium.dev/webhooks" };
  const port = await freePort();
  try {
    // First the address stays and the plugin is renamed. Then the plugin stays and the address changes.
    for (const [catalog, settings, plugin] of [
      ["files-a", at(port), "old"],
      ["files-b", at(port), "new"],
      ["files-c", at(0), "new"],
    ]) {
      await stop();
      await start(settings, { catalog });
      await install(named(plugin), answer);
      await until("a write passes", async () => (await tryCreate({})).data?.stamp, { timeoutMs: 20_000 });
      assert.equal(await names(MUTATING), [`reconcilium.${HOST_NAMESPACE}.${catalog}`]);
      await until(
        "one Secret is left",
        async () => (await names(secrets)).join() === `reconcilium-webhooks.${catalog}`,
      );
      assert.is((await cluster.get(crd)).metadata.annotations["reconcilium.dev/converted-by"], `${catalog}/${plugin}`);
    }
    // This one has another address and other plugins, so the last may still be running.
    await stop();
    await start(at(port), { catalog: "files-d" });
    await install(withHooks("other", [hook("stamp", "mutate", { apiVersion: "v1", kind: "Pod", namespace })]), stamped);
    assert.is((await names(MUTATING)).length, 2);
  } finally {
    await stop();
    await unregisterAll();
    await cluster.delete(crd);
  }
});
