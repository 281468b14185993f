// A hook sees objects that no read of the plugin's asked for, so its account must have the right to each kind.
import { member } from "../../base/json.js";
import { CRDS } from "../../kube/built-in-kinds.js";
import type { Lookup } from "../../kube/discovery.js";
import { kindsOfCrd } from "../../kube/kinds.js";
import type { Resource } from "../../kube/objects.js";
import { type Access, denial, RBAC_HINT } from "../auth/accounts.js";
import { Dependencies } from "../cache/dependencies.js";
import type { PluginContext } from "../context/plugin-context.js";
import { type AdmissionHook, type Conversion, type Waiting, waiting } from "../model/plugin.js";
import { needlessNamespace } from "../model/scopes.js";

/** `unknown` passes by itself, unless it has a `problem`. */
export type Grant<T> =
  { state: "granted"; to: T } | { state: "refused"; problem: Waiting } | { state: "unknown"; problem?: Waiting };

const VERBS = { validate: ["get"], mutate: ["get", "patch"] };

/** Keeps each hook's grant current. An answer stands for as long as discovery or a review cannot give another. */
export class HookGrants {
  /** A hook is granted its resource, and a conversion the name of its CRD. */
  readonly admission = new Map<AdmissionHook, Grant<Resource>>();
  readonly conversions = new Map<Conversion, Grant<string>>();
  private readonly dependencies = new Dependencies({ enqueue: () => queueMicrotask(() => this.update()) });
  private readonly unsubscribe: () => void;
  private closed = false;

  constructor(
    private readonly plugin: PluginContext,
    private readonly changed: () => void,
  ) {
    this.unsubscribe = plugin.engine.cluster().api.discovery.subscribe(() => this.update());
    this.evaluate();
  }

  get problem(): Waiting | undefined {
    const grants = [...this.conversions.values(), ...this.admission.values()];
    return grants.map((grant) => (grant.state === "granted" ? undefined : grant.problem)).find(Boolean);
  }

  close(): void {
    this.closed = true;
    this.unsubscribe();
    this.dependencies.clear();
  }

  private update(): void {
    if (this.closed) return;
    this.evaluate();
    this.changed();
  }

  private evaluate(): void {
    const { admission, conversions = [] } = this.plugin.definition;
    for (const hook of admission?.hooks ?? []) record(this.admission, hook, this.ofHook(hook));
    for (const conversion of conversions) record(this.conversions, conversion, this.ofConversion(conversion));
    this.dependencies.commit();
  }

  private ofHook({ name, type, for: { apiVersion, kind, namespace } }: AdmissionHook): Grant<Resource> {
    const lookup = this.lookup(apiVersion, kind);
    if (lookup.state === "loading") return { state: "unknown" };
    if (lookup.state === "failing") return { state: "unknown", problem: waiting("Unavailable", lookup.message) };
    if (lookup.state === "notServed")
      return {
        state: "refused",
        problem: waiting("NotServed", `hook "${name}": ${kind} (${apiVersion}) is not served`),
      };
    const { resource } = lookup;
    if (namespace && !resource.namespaced)
      return { state: "refused", problem: waiting("InvalidManifest", `hook "${name}": ${needlessNamespace(kind)}`) };
    const reviews = VERBS[type].map((verb) => this.review(name, { verb, resource, namespace }, resource));
    return reviews.find(({ state }) => state !== "granted") ?? reviews[0]!;
  }

  /** The module's own kinds are known beforehand, so that their hooks can be registered before they are served. */
  private lookup(apiVersion: string, kind: string): Lookup {
    const { definition, engine } = this.plugin;
    const found = engine.cluster().api.discovery.lookup(apiVersion, kind);
    if (found.state !== "notServed") return found;
    const own = definition.crds?.flatMap(kindsOfCrd).find((it) => it.apiVersion === apiVersion && it.kind === kind);
    return own ? { state: "served", resource: own } : found;
  }

  private ofConversion(conversion: Conversion): Grant<string> {
    const { name, group, kind } = conversion;
    const crd = this.crdOf(conversion);
    if (crd) return this.review(name, { verb: "patch", resource: CRDS, name: crd }, crd);
    // A miss makes discovery look often, whichever version it names.
    const lookup = this.plugin.engine.cluster().api.discovery.lookup(`${group}/v1`, kind);
    const problem = waiting("NotServed", `conversion "${name}": ${kind}.${group} is not served`);
    return { state: "unknown", problem: lookup.state === "loading" ? undefined : problem };
  }

  /** A name that is known stays so, since a CRD that is deleted and made again needs its conversion at once. */
  private crdOf(conversion: Conversion): string | undefined {
    const { group, kind } = conversion;
    const { definition, engine } = this.plugin;
    const own = definition.crds?.find(
      ({ spec }) => member(spec, "group") === group && member(member(spec, "names"), "kind") === kind,
    );
    if (own) return own.metadata.name;
    const served = engine.cluster().api.discovery.preferred(group, kind);
    if (served) return `${served.plural}.${group}`;
    const before = this.conversions.get(conversion);
    return before?.state === "granted" ? before.to : undefined;
  }

  private review<T>(hook: string, access: Access, to: T): Grant<T> {
    const account = this.plugin.accountOn(undefined);
    if (!account) return { state: "granted", to };
    const review = this.plugin.engine.cluster().reviews.check(account, access, this.dependencies);
    if (review.state === "allowed") return { state: "granted", to };
    if (review.state === "failed") return { state: "unknown", problem: waiting("Unavailable", review.message) };
    if (review.state === "pending") {
      void review.answered.then(() => this.update());
      return { state: "unknown" };
    }
    const message = `hook "${hook}": ${denial(account, access)}; ${RBAC_HINT}`;
    return { state: "refused", problem: waiting("Forbidden", message) };
  }
}

function record<K, T>(grants: Map<K, Grant<T>>, key: K, grant: Grant<T>): void {
  if (grant.state !== "unknown" || (grants.get(key)?.state ?? "unknown") === "unknown") grants.set(key, grant);
}
