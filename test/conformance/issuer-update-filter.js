import assert from "node:assert/strict";
import { certificateRequest } from "../plugins/support/issuer.js";
import { putIssuer, wokenBy } from "./support/issuers.js";

export default async function (run) {
  const { cluster, host } = await run.stage.issuerHost();
  await run.each(async ({ oldObject, object }, { passes }) => {
    const namespace = await cluster.namespace(object.metadata.namespace);
    const request = await cluster.create(certificateRequest(namespace, "request", object));
    try {
      if (oldObject) await putIssuer(cluster, oldObject);
      assert.deepEqual(await wokenBy(host, () => putIssuer(cluster, object)), passes ? [`${namespace}/request`] : []);
    } finally {
      await Promise.all([object, request].map((made) => cluster.delete(made)));
    }
  });
}
