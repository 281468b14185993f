// A CRD waits for what must stay of its kind.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { obey, RELEASED, siteOf, stopAll, withControl } from "../site.js";
import { isGoing } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const APP = { apiVersion: "example.org/v1", kind: "App" };
function crd() {
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = { group: "example.org", scope: "Namespaced", names: { kind: "App", plural: "apps" }, versions };
  return { object: { ...CRD, metadata: { name: "apps.example.org" }, spec }, onRemoval: "delete" };
}
const shop = { ...APP, metadata: { namespace: "default", name: "shop", annotations: { [RELEASED]: "q/0" } } };

both("a CRD waits for a released object of its kind, where discovery of that kind fails", async (fails) => {
  const site = await siteOf({ owns: [CRD] }, obey);
  await site.put("a", { children: [crd()] });
  site.server.create(shop);
  await site.restart(() => {
    const send = site.server.send.bind(site.server);
    // As from a server without aggregated discovery, so that each group version takes a request.
    site.server.send = (request) =>
      send(request.path === "/apis" ? { ...request, accept: "application/json" } : request);
    if (fails) site.failGet = /^\/apis\/example\.org\/v1$/;
  });
  await site.put("a", { children: [] });
  await site.wait(10_000);
  assert.not(isGoing(site, "apps.example.org", CRD), "the CRD was deleted");
});

test.run();
