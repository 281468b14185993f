// The tests' handle on a real control plane. It shares no client code with the host, so it can judge it.
//
//   const cluster = await startCluster({ controllerManager, audit, users: { nobody: [] }, apiServerFlags });
//   await cluster.stop();
//
// Users. The handle acts as "admin". The host under test is "host" (HOST_USER), which may also do anything.
//   cluster.kubeconfig                        the path of the kubeconfig for "host"
//   cluster.kubeconfigFor(user)               "admin", or one of `users` (name: groups)
//   await cluster.kubeconfigForServiceAccount(namespace, name)      makes the account if it is missing
//   cluster.env                               process.env, without any pointer to the developer's own cluster
//
// Objects. A `ref` is an object, or { apiVersion, kind, namespace?, name }. Long integers are bigints.
// A refusal throws an error with `code`, `reason` and `body`.
//   create(object)   replace(object, { subresource })   apply(object, { manager, force = true, subresource })
//   patch(ref, body, { type: "merge" | "json" | "strategic", subresource, manager })
//   get(ref)                                  undefined if it is missing
//   list({ apiVersion, kind, namespace?, labelSelector?, fieldSelector? })       the items
//   delete(ref, deleteOptions)                fine if it is missing
//   namespace(name?, labels?)                 makes one and gives its name, a fresh one by default
//   installCrds(crds)                         waits until they are served, and known to the garbage collector
//   request(method, path, { body, contentType, headers })           raw: gives { status, body }, never throws on a status
//   standInCrd(apiVersion, kind, { namespaced, status, schema })    (an export) a small CRD that keeps any field
//
// The audit log (`audit: true`). Each call first waits until the log holds every request answered so far.
//   const since = await cluster.auditMark();
//   await cluster.audit({ since, user })      audit events; `user` is who authenticated, or was impersonated
//   await cluster.writes({ since, user = "host" })      [{ verb, resource, subresource, namespace, name, code, as }],
//                                             refused ones too, without Events, Leases, reviews and dry runs
//   await cluster.writeCount({ since, user })
//
// Faults, on cluster.plane: stopApiServer(), start(), restartApiServer(), restartControllerManager(),
// snapshot(), restore(snapshot). It also has server, certificate, token(user), folder, pids and binaries.kubectl.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { Agent, request } from "undici";
import { parseJson, stringifyJson } from "#host/base/json.js";
import { startControlPlane } from "#host/testenv/control-plane/control-plane.js";
import { leaveOutOfUnitRun } from "./suite.js";
import { tool } from "./tools.js";
import { until } from "./until.js";

export const HOST_USER = "host";

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
};
const WRITE_VERBS = ["create", "update", "patch", "delete", "deletecollection"];
const NOT_COUNTED = /^(events|leases|.*reviews)$/;

export async function startCluster({ users, ...options } = {}) {
  leaveOutOfUnitRun();
  const plane = await startControlPlane({ ...options, users: { [HOST_USER]: ["system:masters"], ...users } });
  plane.binaries.kubectl ??= await tool("kubectl");
  return new TestCluster(plane);
}

export function standInCrd(apiVersion, kind, { namespaced = true, status = true, schema, plural } = {}) {
  const [group, name] = apiVersion.split("/");
  plural ??= `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
  const openAPIV3Schema = schema ?? { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const subresources = status ? { status: {} } : {};
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: { kind, plural },
      scope: namespaced ? "Namespaced" : "Cluster",
      versions: [{ name, served: true, storage: true, schema: { openAPIV3Schema }, subresources }],
    },
  };
}

const rootOf = (apiVersion) => (apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`);

// An apply body is read as YAML, which refuses or changes some characters that JSON leaves raw.
const escapedForYaml = (text) =>
  text.replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });

class TestCluster {
  #agent;
  #resources = new Map();
  #auditEvents = [];
  #auditOffset = 0;

  env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(KUBECONFIG|KUBERNETES_SERVICE_|AWS_|OTEL_)/.test(name)),
  );

  constructor(plane) {
    this.plane = plane;
    this.server = plane.server;
    this.kubeconfig = this.kubeconfigFor(HOST_USER);
    this.#agent = new Agent({ connect: { ca: plane.certificate }, connections: 32 });
  }

  async stop() {
    await this.#agent.destroy();
    await this.plane.stop();
  }

  /** For a test of what Kubernetes 1.`minor` added. `npm test -- --kubernetes` may have chosen an older one. */
  async isOlderThan(minor) {
    return parseInt((await this.#send("GET", "/version")).gitVersion.split(".")[1]) < minor;
  }

  kubeconfigFor(user) {
    return this.plane.kubeconfigFor(this.plane.token(user));
  }

  async kubeconfigForServiceAccount(namespace, name) {
    const account = await this.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } });
    const body = { spec: { expirationSeconds: 86_400 } };
    const { status } = await this.#send("POST", await this.#pathOf(account, { subresource: "token" }), { body });
    return this.plane.kubeconfigFor(status.token);
  }

  async request(method, path, { body, contentType = "application/json", headers } = {}) {
    const response = await request(this.server + path, {
      method,
      dispatcher: this.#agent,
      headers: { authorization: `Bearer ${this.plane.token()}`, "content-type": contentType, ...headers },
      body: body === undefined || typeof body === "string" ? body : escapedForYaml(stringifyJson(body)),
    });
    const text = await response.body.text();
    const isJson = response.headers["content-type"]?.includes("json");
    return { status: response.statusCode, body: isJson ? parseJson(text) : text };
  }

  async #send(method, path, options) {
    let response;
    await until(`${method} ${path} is not throttled`, async () => {
      response = await this.request(method, path, options).catch((error) => ({ error }));
      return response.status !== 429;
    });
    const { status, body, error } = response;
    if (error) throw error;
    if (status < 300) return body;
    const details = { code: status, reason: body.reason, body };
    throw Object.assign(new Error(`${method} ${path}: ${status} ${body.message ?? body}`), details);
  }

  async #resourceOf({ apiVersion, kind }) {
    const key = `${apiVersion} ${kind}`;
    if (!this.#resources.has(key)) {
      const { resources = [] } = (await this.request("GET", rootOf(apiVersion))).body;
      const resource = resources.find((found) => found.kind === kind && !found.name.includes("/"));
      if (!resource) throw new Error(`${key} is not served`);
      this.#resources.set(key, resource);
    }
    return this.#resources.get(key);
  }

  async #pathOf(ref, { collection, allNamespaces, subresource, query = {} } = {}) {
    const resource = await this.#resourceOf(ref);
    const { name, namespace = allNamespaces ? undefined : "default" } = ref.metadata ?? ref;
    const scope = resource.namespaced && namespace ? ["namespaces", namespace] : [];
    const parts = [...scope, resource.name, !collection && name, subresource].filter(Boolean).map(encodeURIComponent);
    const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
    return `${rootOf(ref.apiVersion)}/${parts.join("/")}${search.size > 0 ? `?${search}` : ""}`;
  }

  async create(object) {
    const path = await this.#pathOf(object, { collection: true, query: { fieldManager: "test" } });
    return this.#send("POST", path, { body: object });
  }

  async replace(object, { subresource, manager = "test" } = {}) {
    const path = await this.#pathOf(object, { subresource, query: { fieldManager: manager } });
    return this.#send("PUT", path, { body: object });
  }

  async apply(object, { manager = "test", force = true, subresource } = {}) {
    const path = await this.#pathOf(object, { subresource, query: { fieldManager: manager, force } });
    return this.#send("PATCH", path, { body: object, contentType: "application/apply-patch+yaml" });
  }

  async patch(ref, body, { type = "merge", subresource, manager = "test" } = {}) {
    const path = await this.#pathOf(ref, { subresource, query: { fieldManager: manager } });
    return this.#send("PATCH", path, { body, contentType: PATCH_TYPES[type] });
  }

  async get(ref) {
    return this.#send("GET", await this.#pathOf(ref)).catch(unlessMissing);
  }

  async list({ labelSelector, fieldSelector, ...ref }) {
    const query = { labelSelector, fieldSelector };
    const { items } = await this.#send(
      "GET",
      await this.#pathOf(ref, { collection: true, allNamespaces: true, query }),
    );
    return items.map((item) => ({ apiVersion: ref.apiVersion, kind: ref.kind, ...item }));
  }

  async delete(ref, deleteOptions = {}) {
    return this.#send("DELETE", await this.#pathOf(ref), { body: deleteOptions }).catch(unlessMissing);
  }

  async namespace(name = `test-${randomUUID().slice(0, 8)}`, labels) {
    await this.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
    return name;
  }

  async installCrds(crds) {
    await Promise.all(crds.map((crd) => this.apply(crd)));
    this.#resources.clear();
    const accept = ["v2", "v2beta1"]
      .map((v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`)
      .join();
    for (const { spec } of crds) {
      for (const version of spec.versions.filter(({ served }) => served)) {
        const type = { apiVersion: `${spec.group}/${version.name}`, kind: spec.names.kind };
        await until(`${type.apiVersion} ${type.kind} is served`, async () => {
          await this.list(type);
          const { items } = await this.#send("GET", "/apis", { headers: { accept } });
          const { versions } = items.find((group) => group.metadata.name === spec.group);
          const { resources } = versions.find((found) => found.version === version.name);
          return resources.some(({ resource }) => resource === spec.names.plural);
        });
      }
    }
    if (this.plane.hasControllerManager) await this.plane.restartControllerManager();
  }

  /** The server logs a request as it finishes answering, so a later request in the log vouches for the earlier. */
  async auditMark() {
    if (!this.plane.auditLog) throw new Error("start the cluster with { audit: true }");
    const marker = `/version?marker=${randomUUID()}`;
    const from = this.#auditEvents.length;
    await this.request("GET", marker);
    await until("the audit log has caught up", () => {
      this.#readAuditLog();
      return this.#auditEvents.slice(from).some((event) => event.requestURI === marker);
    });
    return this.#auditEvents.length;
  }

  #readAuditLog() {
    const buffer = Buffer.alloc(fs.statSync(this.plane.auditLog).size - this.#auditOffset);
    const file = fs.openSync(this.plane.auditLog);
    fs.readSync(file, buffer, { position: this.#auditOffset });
    fs.closeSync(file);
    const whole = buffer.subarray(0, buffer.lastIndexOf("\n") + 1);
    this.#auditOffset += whole.length;
    for (const line of whole.toString().split("\n")) if (line) this.#auditEvents.push(JSON.parse(line));
  }

  async audit({ since = 0, user } = {}) {
    const end = await this.auditMark();
    return this.#auditEvents
      .slice(since, end)
      .filter((event) => !user || event.user.username === user || event.impersonatedUser?.username === user);
  }

  async writes({ since, user = HOST_USER } = {}) {
    return (await this.audit({ since, user }))
      .filter(({ verb, objectRef }) => WRITE_VERBS.includes(verb) && objectRef && !NOT_COUNTED.test(objectRef.resource))
      .filter(({ requestURI }) => !/[?&]dryRun=/.test(requestURI))
      .map(({ verb, objectRef: { resource, subresource, namespace, name }, responseStatus, impersonatedUser }) => {
        return {
          verb,
          resource,
          subresource,
          namespace,
          name,
          code: responseStatus.code,
          as: impersonatedUser?.username,
        };
      });
  }

  async writeCount(options) {
    return (await this.writes(options)).length;
  }
}

function unlessMissing(error) {
  if (error.code !== 404) throw error;
}
