// A scenario with each kind of write that no bundled plugin's scenario has. Its Widget carries the plan.
import { deployment, DEPLOYMENT, POD, podSpec } from "../engine/plans/objects.js";
import { CONFIG_MAP, configMap, SECRET, WIDGET } from "../engine/setup.js";
import { namespaceNamed } from "../plugins/support/karmada.js";
import { standInCrd } from "../support/cluster.js";
import { definitionOf } from "../support/engine.js";

const namespace = "powers";
const within = (kind) => ({ ...kind, namespace });
const placed = (object) => ({ ...object, metadata: { ...object.metadata, namespace } });
const CRD = standInCrd("powers.example.com/v1", "Gadget", { namespaced: true });
const HASH = "reconcilium.dev/crd-hash";

function reconcile({ spec }, { read }) {
  const doomed = (kind) => read({ ...within(kind), labelSelector: "doomed" }).items;
  const deletes = [CONFIG_MAP, POD].flatMap((kind) =>
    doomed(kind).map(({ metadata: { name } }) => ({ target: { ...kind, name }, evict: kind === POD })),
  );
  const { version, replicas } = spec;
  return {
    children: [
      { object: { ...SECRET, metadata: { name: "password" }, stringData: { version } }, generate: { word: {} } },
      { object: { ...configMap("frozen", { version }), immutable: true }, recreate: true },
    ],
    patches: [{ target: { ...DEPLOYMENT, name: "app" }, subresource: "scale", body: { spec: { replicas } } }],
    requests: ["PUT", "POST"].map((method) => ({ name: method, endpoint: "registry", method, path: `/${version}` })),
    deletes,
  };
}

const scopes = {
  for: within(WIDGET),
  reads: [CONFIG_MAP, POD].map(within),
  owns: [CONFIG_MAP, SECRET].map(within),
  patches: [{ ...within(DEPLOYMENT), subresources: ["scale"] }],
  deletes: [CONFIG_MAP, POD].map(within),
  endpoints: [{ name: "registry", methods: ["PUT", "POST"], url: "http://127.0.0.1:1", sensitive: false }],
};
const widget = (version, replicas) => placed({ ...WIDGET, metadata: { name: "w" }, spec: { version, replicas } });
const labels = { doomed: "" };

export const powersScenario = {
  name: "a plugin that deletes, evicts, scales, recreates, generates, calls a service and brings a CRD",
  definition: definitionOf({ name: "powers", ...scopes, crds: [CRD] }, reconcile),
  lasting: { home: [namespaceNamed(namespace), CRD] },
  prepare: ({ home }) => home.patch(CRD, { metadata: { annotations: { [HASH]: null } } }),
  observe: async ({ home }) => ({ crdApplied: HASH in (await home.get(CRD)).metadata.annotations }),
  watched: { home: [WIDGET, CONFIG_MAP, SECRET, POD, DEPLOYMENT].map(within) },
  steps: [
    async ({ home }) => {
      await home.create(placed(deployment("app", 3)));
      await home.create(placed(configMap("old", {}, { labels })));
      await home.create(placed({ ...POD, metadata: { name: "old", labels }, spec: podSpec() }));
      await home.apply(widget("1", 0));
    },
    ({ home }) => home.apply(widget("2", 2)),
  ],
};
