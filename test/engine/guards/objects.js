// The objects, scopes and reads that the tests' plugins share.
import { cm, CONFIG_MAP, configMap, NAMESPACE, SECRET, secret, WIDGET } from "./site.js";

export const ANY = { apiVersion: "*", kind: "*" };
export const HUB_WIDGET = { ...WIDGET, cluster: "hub" };
export const HUB_CONFIG_MAP = { ...CONFIG_MAP, cluster: "hub" };
/** An owner leaves this scope while it has the label "paused". */
export const UNLESS_PAUSED = { ...WIDGET, labelSelector: "!paused" };
/** The scopes of a plugin whose owners are on the hub, and whose children of these kinds are at home. */
export const onHub = (...owns) => ({ for: HUB_WIDGET, owns });
export const readingHub = (...owns) => ({ ...onHub(...owns), reads: [HUB_CONFIG_MAP] });

// Children, as a plan lists them.
export const [x, y, z] = ["x", "y", "z"].map((name) => cm(name, "default"));
export const generated = (name, namespace) => ({ ...secret(name, namespace), generate: { password: {} } });
export const ns = (name, options) => ({
  object: { ...NAMESPACE, metadata: { name } },
  onRemoval: "delete",
  ...options,
});
export const team = ns("team");

// Objects, as a server stores them.
export const widget = (name, spec = {}) => ({ ...WIDGET, metadata: { namespace: "default", name }, spec });
/** An owner whose plan is this one under `obey`. */
export const withPlan = (plan, name = "a") => widget(name, { plan: JSON.stringify(plan) });
export const inDefault = (name, data = {}) => configMap(name, data, { namespace: "default" });
/** Objects that only move a server's resourceVersion on. */
export const filler = (count) => Array.from({ length: count }, (_, i) => inDefault(`c${i}`));
/** A Secret that changes a plan by being there, with no edit of the owner. */
export const flag = (name = "flag") => ({ ...SECRET, metadata: { namespace: "kube-system", name } });

// Reads and targets.
export const isEnding = ({ metadata }) => Boolean(metadata.deletionTimestamp);
export const refTo = (kind, name, namespace = "default") => ({ ...kind, namespace, name });
export const sees = (read, name, kind = CONFIG_MAP) => read(refTo(kind, name)).items.length > 0;
export const hasFlag = (read, name = "flag") => read(refTo(SECRET, name, "kube-system")).items.length > 0;
export const readOnHub = (read, name) => read(refTo(HUB_CONFIG_MAP, name)).items[0];
/** Its reply has `error` while the host may not list Secrets. */
export const OPTIONAL_SECRET = { ...refTo(SECRET, "source", "kube-system"), optional: true };
/** The entry of `deletes` for a stored object. */
export const deleteOf = ({ apiVersion, kind, metadata: { namespace, name, uid } }) => ({
  target: { apiVersion, kind, namespace, name, uid },
});

// Versions of a plugin.
/** Each owner has one ConfigMap for each suffix. */
export const kids =
  (...suffixes) =>
  ({ metadata: { name } }) => ({ children: suffixes.map((it) => cm(`${name}-${it}`)) });
export const DROPS_Y = { v1: kids("x", "y"), v2: kids("x") };
/** It makes a Secret, and drops y once it sees that. */
export const migrates = (_, { read }) => ({
  children: sees(read, "new", SECRET) ? [x, secret("new")] : [x, y, secret("new")],
});

// The hold record: as an object, and as a fault names it.
export const HOLDS = { ...CONFIG_MAP, metadata: { namespace: "kube-public", name: "reconcilium.holds.p" } };
export const RECORD = { resource: "configmaps", name: HOLDS.metadata.name };

// Outside services. The tests answer for them, so nothing is sent to this address.
export const endpointsOf = (name, methods, port = 1) => [
  { name, methods, url: `http://127.0.0.1:${port}`, sensitive: false },
];
export const API = endpointsOf("api", ["GET", "PUT", "DELETE"]);
export const del = (name, path = `/${name}`, body) => ({ name, endpoint: "api", method: "DELETE", path, body });
export const put = (name) => ({ name: `put-${name}`, endpoint: "api", method: "PUT", path: `/${name}` });
export const serviceIsUp = (read, path = "/state") =>
  read({ http: { endpoint: "api", path, maxAge: 30 }, optional: true }).status === 200;
