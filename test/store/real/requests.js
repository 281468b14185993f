import fc from "fast-check";
import * as assert from "uvu/assert";
import { InputError } from "#host/base/errors.js";
import { applyJsonPatch, diffAsJsonPatch } from "#host/kube/patches.js";
import { matchesLabels, nameSelector, parseLabelSelector } from "#host/kube/selectors.js";
import { jsonEqual } from "#host/base/json.js";
import { documents, labelSelectorSoup } from "../../kube/generators.js";
import { standInCrd } from "../../support/cluster.js";
import { configMap, refusal } from "./helpers.js";

const CONFIG_MAPS = { apiVersion: "v1", plural: "configmaps" };
const BLOBS = { apiVersion: "requests.example.com/v1", plural: "blobs" };

export function requestTests(test, real) {
  const apply = (resource, body, more) => {
    const { namespace, name } = body.metadata;
    return real.cluster.request({
      method: "PATCH",
      patchType: "apply",
      resource,
      namespace,
      name,
      query: { fieldManager: "t" },
      body,
      ...more,
    });
  };
  const blob = (spec) => ({
    apiVersion: BLOBS.apiVersion,
    kind: "Blob",
    metadata: { namespace: real.namespace, name: "b" },
    spec,
  });

  test("an apply carries every character of the first plane, emoji and 64-bit integers unchanged", async () => {
    await real.admin.installCrds([standInCrd(BLOBS.apiVersion, "Blob")]);
    const characters = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code)).filter((each) =>
      each.isWellFormed(),
    );
    const spec = { text: `${characters.join("")}😀`, most: 2n ** 63n - 1n, least: -(2n ** 63n), "\u0085 ": " \u2028 " };
    await apply(BLOBS, blob(spec));
    assert.ok(jsonEqual((await real.admin.get(blob())).spec, spec));
  });

  test("a generated JSON patch does on the server what it does here", async () => {
    await real.admin.installCrds([standInCrd(BLOBS.apiVersion, "Blob")]);
    let live = await real.admin.create(blob({}));
    // The server's patch library cannot address a member whose key is empty.
    const hasEmptyKey = (value) =>
      typeof value === "object" && Object.entries(value).some(([key, item]) => key === "" || hasEmptyKey(item));
    for (const spec of fc.sample(
      documents({ nulls: false }).filter((each) => !hasEmptyKey(each)),
      { seed: 20305, numRuns: 40 },
    )) {
      const body = diffAsJsonPatch(live, { ...live, spec });
      const expected = applyJsonPatch(live, body).spec;
      live = await real.cluster.request({
        method: "PATCH",
        patchType: "json",
        resource: BLOBS,
        namespace: real.namespace,
        name: "b",
        body,
      });
      assert.ok(jsonEqual(live.spec, expected));
    }
  });

  test("a label selector is refused, or selects, exactly as on the server", async () => {
    const { namespace } = real;
    const sets = [{}, { a: "1" }, { a: "7", b: "a" }, { a: "", "x.io/c": "b" }, { b: "17", in: "1" }];
    for (const [i, labels] of sets.entries()) await real.admin.create(configMap(namespace, `${i}`, "", labels));
    const chosen = [
      "a in ()",
      "a in (,)",
      "a in (1,)",
      "a notin (,7)",
      "a=,b",
      "in in (1)",
      "!in",
      "a>1",
      "b<20",
      "a>-1",
      "a=in",
      "!a=1",
      " ",
    ];
    const cluster = await real.connect(real.admin.kubeconfig);
    for (const labelSelector of [...chosen, ...fc.sample(labelSelectorSoup, { seed: 20306, numRuns: 500 })]) {
      const theirs = await cluster
        .request({ method: "GET", resource: CONFIG_MAPS, namespace, query: { labelSelector } })
        .then(
          ({ items }) => items.map(({ metadata }) => Number(metadata.name)),
          (error) => error.code,
        );
      let ours = 400;
      try {
        const requirements = parseLabelSelector(labelSelector);
        ours = sets.flatMap((labels, i) => (matchesLabels(requirements, labels) ? i : []));
      } catch (error) {
        assert.instance(error, InputError);
      }
      assert.equal(ours, theirs, JSON.stringify(labelSelector));
    }
  });

  test("a name with capitals, spaces and punctuation reaches its own object, by path and by selector", async () => {
    const resource = { apiVersion: "rbac.authorization.k8s.io/v1", plural: "roles" };
    const metadata = { namespace: real.namespace, name: "A b:c,d=e?f#é\\" };
    await apply(resource, { apiVersion: resource.apiVersion, kind: "Role", metadata });
    const query = { fieldSelector: nameSelector(metadata.name) };
    const { items } = await real.cluster.request({ method: "GET", resource, namespace: real.namespace, query });
    assert.equal(
      items.map((item) => item.metadata.name),
      [metadata.name],
    );
  });

  test("an impersonated write has only that user's rights, and a refusal keeps the server's details", async () => {
    const denied = await refusal(apply(CONFIG_MAPS, configMap(real.namespace, "a"), { impersonate: "zoë" }));
    assert.equal([denied.code, denied.reason], [403, "Forbidden"]);
    assert.match(denied.message, 'User "zoë"');
    const invalid = await refusal(apply(CONFIG_MAPS, configMap(real.namespace, "Not_A_Name")));
    assert.equal([invalid.code, invalid.details.causes[0].field], [422, "metadata.name"]);
  });

  test("a write whose connection breaks is reported as unknown, and is not sent twice", async () => {
    const rule = real.proxy.drop({ verb: "patch" }, { afterServer: true });
    assert.is((await refusal(apply(CONFIG_MAPS, configMap(real.namespace, "a")))).code, 0);
    assert.is(rule.hits.length, 1);
    assert.ok(await real.admin.get(configMap(real.namespace, "a")));
  });
}
