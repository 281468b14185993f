// Made-up calls, for suites that need no engine.
import { silentLogger } from "#host/base/log.js";
import { startInspector } from "#host/inspector/server.js";
import { Recorder } from "#host/inspector/recorder/recorder.js";

export const limits = { memoryBytes: 64 * 1024 * 1024, timeMs: 30_000 };
export const ref = (name, kind = "ConfigMap") => ({ apiVersion: "v1", kind, namespace: "default", name });
export const object = (name, fields, kind = "ConfigMap") => ({
  apiVersion: "v1",
  kind,
  metadata: { namespace: "default", name },
  ...fields,
});
export const read = (query, reply) => ({
  query: JSON.stringify(query),
  reply: JSON.stringify(reply),
  sensitive: false,
});

export function write(action, name, before, after, kind) {
  const text = (fields) => fields && JSON.stringify(object(name, fields, kind));
  return { action, target: ref(name, kind), before: text(before), after: text(after) };
}

export function trace(name, { self = object(name), config = {}, plan = {}, ...fields } = {}) {
  return {
    plugin: "copier",
    digest: "sha256:1",
    reconciler: "main",
    object: ref(name, self.kind),
    causes: [{ type: "start" }],
    startedAt: Date.now(),
    queuedMs: 1,
    callMs: 1,
    totalMs: 3,
    result: "applied",
    sensitive: false,
    request: JSON.stringify({ reconciler: "main", object: self, config, now: "2030-01-01T00:00:00Z" }),
    plan: fields.result ? undefined : typeof plan === "string" ? plan : JSON.stringify(plan),
    reads: [],
    logs: [],
    writes: [],
    skippedWrites: 0,
    outcomes: [],
    errors: [],
    events: [],
    ...fields,
  };
}

const POLICIES = { apiVersion: "v1", kind: "Policy" };

/** The fields of a call that read the Policy "quota" with this size. */
export const seeing = (size) => ({ reads: [read(POLICIES, { items: [object("quota", { size }, "Policy")] })] });

/** Likewise, where that Policy's change is what triggered the call. */
export const changedTo = (size) => ({
  ...seeing(size),
  causes: [{ type: "read", object: ref("quota", "Policy"), change: "changed", query: JSON.stringify(POLICIES) }],
});

export const made = (child) => ({
  writes: [write("create", child, undefined, {})],
  outcomes: [{ ...ref(child), ok: true }],
});

/** A call of the admission hook "check", for a create. */
export function hookCall(name, { self = object(name), output = {}, ...hook } = {}) {
  const verdict = output.deny ? "denied" : output.object ? "changed" : "allowed";
  const { warnings = [], deny: message } = output;
  return {
    ...trace(name, { self, plan: output, message, causes: [], reconciler: "check" }),
    request: JSON.stringify({ admission: "check", operation: "CREATE", object: self, oldObject: null, config: {} }),
    sensitive: self.kind === "Secret",
    hook: { type: "mutate", operation: "CREATE", user: "ana", enforced: true, verdict, warnings, changed: [], ...hook },
  };
}

export function definition(fields) {
  const reconcilers = [{ name: "main", for: { apiVersion: "v1", kind: "ConfigMap" } }];
  return {
    name: "copier",
    digest: "sha256:1",
    sensitiveConfig: [],
    reconcilers,
    reads: [],
    owns: [],
    patches: [],
    ...fields,
  };
}

/** An inspector over a recorder that the test fills. `get` gives an API answer. */
export async function inspect(plugins = [], states, holds) {
  const recorder = new Recorder();
  const report = () => ({ plugins, caches: [], reviews: {} });
  const inspector = await startInspector({ recorder, report, states, holds, port: 0, log: silentLogger });
  const { origin, hash } = new URL(inspector.url);
  const authorization = `Bearer ${hash.replace("#token=", "")}`;
  const get = async (path) => (await fetch(`${origin}/api/${path}`, { headers: { authorization } })).json();
  return { ...inspector, recorder, origin, authorization, get };
}
