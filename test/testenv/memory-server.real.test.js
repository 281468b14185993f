import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { stringifyJson } from "#host/base/json.js";
import { BUILT_IN_KINDS } from "#host/kube/built-in-kinds.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { Cluster } from "#host/kube/cluster.js";
import { connect } from "#host/kube/kubeconfig.js";
import { startCluster } from "../support/cluster.js";
import { CRDS, Client, object } from "./memory-server/client.js";
import { RULES } from "./memory-server/rules.js";

const apiServer = new MemoryApiServer();
let cluster, transport;

test.before(async () => {
  cluster = await startCluster({ controllerManager: true });
  await cluster.installCrds(CRDS);
  for (const crd of CRDS) apiServer.create(crd);
  ({ transport } = await connect({ kubeconfig: cluster.kubeconfig }));
});

test.after(async () => {
  await transport.close();
  await cluster.stop();
});

async function compare(scenario) {
  const namespace = await cluster.namespace();
  apiServer.create(object("Namespace", namespace));
  const [real, modelled] = [new Client(transport, namespace), new Client(apiServer, namespace)];
  await scenario(real);
  await scenario(modelled);
  real.transcript.forEach((entry, index) => {
    assert.equal(modelled.transcript[index], entry, `answer ${index} of the real server is ${stringifyJson(entry)}`);
  });
}

for (const [name, rule] of Object.entries(RULES)) {
  test(`both servers answer alike: ${name}`, async () => {
    if (!(name.includes("through resize") && (await cluster.isOlderThan(34)))) await compare(rule);
  });
}

test("each built-in kind is described as the real server describes it", async () => {
  const { discovery } = new Cluster("", transport);
  for (const { schema: _, ...kind } of BUILT_IN_KINDS) {
    if (kind.kind.startsWith("ValidatingAdmissionPolicy") && (await cluster.isOlderThan(30))) continue;
    assert.equal((await discovery.resolve(kind.apiVersion, kind.kind)).resource, kind);
  }
});

const letter = fc.constantFrom("a", "b", "c");
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const letters = fc.dictionary(letter, letter, { minKeys: 1, noNullPrototype: true });
const metadata = some({ labels: letters, annotations: letters });
const part = fc.record({ name: letter, value: letter, other: letter }, { requiredKeys: ["name"] });
const CONTENT = {
  ConfigMap: some({ metadata, data: letters }),
  Widget: some({
    metadata,
    spec: fc.record({ n: letter, deep: letters, list: fc.array(letter) }, { requiredKeys: ["n"] }),
  }),
  Gadget: some({
    spec: fc.record(
      {
        size: fc.nat(2),
        parts: fc.uniqueArray(part, { minLength: 1, selector: ({ name }) => name }),
        tags: fc.uniqueArray(letter, { minLength: 1 }),
        extra: letters,
        pair: letters,
      },
      { requiredKeys: ["size"] },
    ),
  }),
};

for (const [kind, content] of Object.entries(CONTENT)) {
  test(`any series of applies and patches leaves the same ${kind}, owned alike, on both servers`, async () => {
    const write = fc.record({ how: fc.constantFrom("apply", "force", "patch"), manager: letter, content });
    const series = fc.asyncProperty(fc.array(write, { minLength: 3, maxLength: 8 }), (writes) =>
      compare(async (api) => {
        for (const { how, manager, content } of writes) {
          if (how === "patch") await api.patch(object(kind, "x"), content, { manager });
          else await api.apply(object(kind, "x", content), { manager, force: how === "force" || undefined });
        }
      }),
    );
    await fc.assert(series, { seed: 1, numRuns: Number(process.env.WORLD_RUNS ?? 20), includeErrorInReport: true });
  });
}

test.run();
