import assert from "node:assert/strict";
import { Inapplicable } from "./support/inapplicable.js";
import { putIssuer, wokenBy } from "./support/issuers.js";

export default async function (run) {
  const { cluster, host } = await run.stage.issuerHost();
  await run.each(async ({ cached, event: { type, object, oldObject } }, { enqueued }) => {
    if (type === "generic")
      throw new Inapplicable("a generic event comes from the controller's own code, not from a server");
    const namespaces = new Set([object, ...cached].map(({ metadata }) => metadata.namespace ?? "default"));
    await Promise.all([...namespaces].map((name) => cluster.namespace(name)));
    try {
      if (type !== "create") await putIssuer(cluster, oldObject ?? object);
      await Promise.all(cached.map((request) => cluster.create(request)));
      const woken = await wokenBy(host, () =>
        type === "delete" ? cluster.delete(object) : putIssuer(cluster, object),
      );
      assert.deepEqual(woken, enqueued.toSorted());
    } finally {
      await Promise.all([object, ...cached].map((made) => cluster.delete(made)));
    }
  });
}
