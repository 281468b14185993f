import assert from "node:assert/strict";
import { WORK, memberCluster, namespaceNamed } from "../plugins/support/karmada.js";
import { until } from "../support/until.js";

const range = (count) => Array.from({ length: count }, (_, index) => index);

/** It has a server of its own, since every other object there would change the counts. */
export default async function (run) {
  const hub = await run.stage.spareHub();
  const objects = [
    ...range(10).flatMap((index) => [namespaceNamed(`karmada-es-member-${index}`), memberCluster(`member-${index}`)]),
    ...range(500).map((index) => namespaceNamed(`team-${index}`)),
  ];
  await Promise.all(
    range(16).map(async () => {
      while (objects.length > 0) await hub.create(objects.pop());
    }),
  );

  async function writesOfOneRun() {
    const since = await hub.auditMark();
    const host = await run.stage.host({ home: hub.kubeconfig });
    await host.install("namespace-sync");
    const applied = () => host.calls.filter(({ result }) => result === "applied").map(({ object }) => object.name);
    const isDone = () => new Set(applied().filter((name) => name.startsWith("team-"))).size === 500;
    await until("every namespace is reconciled", isDone, { timeoutMs: 300_000 });
    await host.settle();
    await run.stage.clear();
    return hub.writeCount({ since });
  }

  await run.check("500 namespaces on 10 clusters cost 5,000 writes", async () => {
    assert.equal(await writesOfOneRun(), 5000);
    assert.equal((await hub.list(WORK)).length, 5000);
  });
  await run.check("a restart then sends none", async () => assert.equal(await writesOfOneRun(), 0));
}
