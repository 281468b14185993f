// A write to `scale` or `eviction` changes an object that its review does not hold. A hook must judge that object.
import { Failure, messageOf } from "../base/errors.js";
import { isObject, type Json, member } from "../base/json.js";
import { userOf } from "../engine/auth/accounts.js";
import type { Hooks } from "../engine/hooks/hooks.js";
import { versionsOf } from "../engine/model/crd-versions.js";
import type { Admission, HookName, Verdict } from "../engine/model/hooks.js";
import { CRDS, isBuiltInGroup } from "../kube/built-in-kinds.js";
import type { Cluster } from "../kube/cluster.js";
import { hasCode } from "../kube/errors.js";
import { collectionOf } from "../kube/kinds.js";
import { groupOf, type KubeObject, type Resource } from "../kube/objects.js";
import type { RequestTarget } from "../kube/request.js";
import { clientConfigOf } from "./crd-patches.js";
import type { IndirectWrite } from "./reviews.js";

const ALLOWED: Verdict = { result: "allowed", warnings: [] };

function withValue(at: Json | undefined, [key, ...rest]: string[], value: Json): Json {
  return key === undefined ? value : { ...(isObject(at) && at), [key]: withValue(member(at, key), rest, value) };
}

function replicasPath(crd: KubeObject, version: string): string[] | undefined {
  const scale = member(versionsOf(crd).find(({ name }) => name === version)?.subresources, "scale");
  return (member(scale, "specReplicasPath") as string | undefined)?.split(".").slice(1);
}

/** One such write, as one hook sees it. */
export class IndirectReview {
  private readonly until: number;

  constructor(
    private readonly hooks: Hooks,
    private readonly cluster: Cluster,
    private readonly name: HookName,
    private readonly write: IndirectWrite,
    private readonly admission: Admission,
    timeoutMs: number,
  ) {
    this.until = cluster.clock.monotonic() + timeoutMs;
  }

  async verdict(): Promise<Verdict> {
    const { name, write } = this;
    try {
      const resource = await this.resource();
      if (!resource) return ALLOWED;
      return await (write.subresource === "scale" ? this.ofScale(resource) : this.ofEviction(resource));
    } catch (error) {
      // The write itself is about to get the same answer.
      if (hasCode(error, 404)) return ALLOWED;
      const message = `plugin "${name.plugin}" cannot check this ${write.subresource}: ${messageOf(error)}`;
      return { result: "failed", message, warnings: [] };
    }
  }

  private get leftMs(): number {
    return Math.max(1, Math.floor(this.until - this.cluster.clock.monotonic()));
  }

  /** The kind that is written to, at the hook's version. A registration can lag behind an upgrade that drops it. */
  private async resource(): Promise<Resource | undefined> {
    const { hooks, cluster, name, write } = this;
    for (const { name: hook, for: scope } of hooks.get(name.plugin)?.definition.admission?.hooks ?? []) {
      if (hook !== name.hook || groupOf(scope.apiVersion) !== write.group) continue;
      const lookup = await cluster.discovery.resolve(scope.apiVersion, scope.kind);
      if (lookup.state === "failing") throw new Failure(lookup.message);
      if (lookup.state === "served" && lookup.resource.plural === write.resource) return lookup.resource;
    }
    return undefined;
  }

  private async ofEviction(resource: Resource): Promise<Verdict> {
    const deletion = { operation: "DELETE", object: null, oldObject: await this.object(resource) } as const;
    return this.hooks.admit(this.name, { ...this.admission, ...deletion }, this.leftMs);
  }

  private async ofScale(resource: Resource): Promise<Verdict> {
    const crd = isBuiltInGroup(resource.group) ? undefined : await this.crdOf(resource);
    // The count is set in a version that says where it goes: the hook's, or else the one that was written to.
    const version = crd && !replicasPath(crd, resource.version) ? this.write.version : resource.version;
    const path = (crd && replicasPath(crd, version)) ?? ["spec", "replicas"];
    const scaled = version === resource.version ? resource.apiVersion : `${resource.group}/${version}`;
    const replicas = member(this.admission.object!.spec, "replicas") ?? 0;
    const live = await this.object({ ...resource, apiVersion: scaled });
    const pair = [withValue(live, path, replicas) as KubeObject, live];
    const [object, oldObject] = await this.convert(crd, pair, resource.apiVersion);
    const update = { ...this.admission, object: object!, oldObject: oldObject! };
    const verdict = await this.hooks.admit(this.name, update, this.leftMs);
    if (verdict.result !== "changed") return verdict;
    // Of all that the hook has changed, a Scale can carry only the count.
    const [changed] = await this.convert(crd, [verdict.object], scaled);
    const wanted = path.reduce<Json | undefined>(member, changed) ?? replicas;
    if (wanted === replicas) return { result: "allowed", warnings: verdict.warnings };
    return { ...verdict, patch: [{ op: "add", path: "/spec/replicas", value: wanted }] };
  }

  private async convert(crd: KubeObject | undefined, objects: KubeObject[], to: string): Promise<KubeObject[]> {
    const isPlain = !crd || !clientConfigOf(crd) || objects[0]!.apiVersion === to;
    if (isPlain) return objects.map((object) => ({ ...object, apiVersion: to }));
    const converted = await this.hooks.convert(this.name, objects, to, this.leftMs);
    if ("error" in converted) throw new Failure(converted.error);
    return converted.objects;
  }

  /** As the plugin's account, whose right to get the kind is what its hook is granted on. */
  private object(resource: Resource): Promise<KubeObject> {
    const account = this.hooks.get(this.name.plugin)?.definition.serviceAccount;
    const { namespace, name } = this.write;
    return this.get({ resource, namespace, name }, account && userOf(account));
  }

  private async crdOf(resource: Resource): Promise<KubeObject | undefined> {
    try {
      return await this.get({ resource: CRDS, name: collectionOf(resource) });
    } catch (error) {
      // An aggregated API has none.
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  private get(target: RequestTarget, impersonate?: string): Promise<KubeObject> {
    const options = { impersonate, urgent: true, retries: 0, timeoutMs: this.leftMs };
    return this.cluster.request({ method: "GET", ...target, ...options });
  }
}
