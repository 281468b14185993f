// Pods as endpoints. The plugin names a Pod, and the host takes the address from the cluster.
import { BlockList, isIP } from "node:net";
import { type Json, member } from "../../base/json.js";
import { objectKey, type Resource } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { ClusterCache } from "../cache/cluster-cache.js";
import { Dependencies, untilKnown } from "../cache/dependencies.js";
import type { NotSynced, TrackedInformer } from "../cache/tracked-informer.js";
import type { ObjectRef, Plan, PodRef } from "../model/abi.js";
import { PluginError } from "../model/errors.js";
import { NoAnswer, type PodGrant } from "../model/http.js";
import type { Scope } from "../model/plugin.js";
import { coversKind, coversObject, matchesSelectors } from "../model/scopes.js";

export const POD = { apiVersion: "v1", kind: "Pod" };

// The first that holds an address names it. A cloud's metadata service is link-local, or one of the two listed.
const REFUSED_RANGES = {
  unspecified: ["0.0.0.0/8", "::/128"],
  loopback: ["127.0.0.0/8", "::1/128"],
  "link-local": ["169.254.0.0/16", "fe80::/10"],
  "a mapped IPv4 address": ["::ffff:0:0/96", "::/96", "64:ff9b::/96"],
  "a metadata service's": ["100.100.100.200/32", "fd00:ec2::254/128"],
};

/** Why no Pod can honestly have this address, if so. */
export function addressFault(address: string, allowLoopback: boolean): string | undefined {
  const version = address.includes("%") ? 0 : isIP(address);
  if (version === 0) return "is not an IP address";
  const family = version === 4 ? "ipv4" : "ipv6";
  const holds = (range: string): boolean => {
    const [network, bits] = range.split("/") as [string, string];
    if (isIP(network) !== version) return false;
    const list = new BlockList();
    list.addSubnet(network, Number(bits), family);
    return list.check(address, family);
  };
  const [name] = Object.entries(REFUSED_RANGES).find(([, ranges]) => ranges.some(holds)) ?? [];
  return name && !(name === "loopback" && allowLoopback) ? `is ${name}` : undefined;
}

/** A Pod's address is in its status, so a plugin that could write that could send the host anywhere. */
export function checkPodStatusUnwritten({ status, patches = [] }: Plan, object: ObjectRef): void {
  const isPod = ({ kind, apiVersion }: ObjectRef): boolean => kind === POD.kind && !apiVersion.includes(".");
  const patched = patches.some(({ target, subresource }) => subresource === "status" && isPod(target));
  if (patched || (status && isPod(object)))
    throw new PluginError("scope", "it wrote a Pod's status, which a plugin that has a `pods` endpoint may not");
}

export interface PodsOptions {
  cache: ClusterCache;
  reads: Scope[];
  /** The API server is on this machine, and so may its Pods be. */
  allowLoopback: boolean;
  checkRead(resource: Resource, scope: Scope, dependencies: Dependencies): NotSynced | undefined;
}

/** `uid` tells a Pod from its successor at the same address. */
export type Located = { base: URL; uid: string };

/** The Pods of one grant. They are watched from the first that is asked for. */
export class Pods {
  private watch: { informer: TrackedInformer; release(): void } | undefined;
  /** Keeps the access reviews that exchanges need between calls. */
  private readonly reviews = new Dependencies({ enqueue() {} });

  constructor(
    private readonly grant: PodGrant,
    private readonly options: PodsOptions,
  ) {}

  /** The reader is enqueued when the result may have changed. */
  locate(pod: PodRef, dependencies: Dependencies): Located | NotSynced {
    const { namespace = pod.namespace } = this.grant;
    const described = `Pod ${JSON.stringify(objectKey(pod.namespace, pod.name).slice(0, 320))}`;
    const refused = (why: string): NotSynced => ({ reason: "Unavailable", message: `${described} ${why}` });
    if (pod.namespace !== namespace) return refused(`is outside the endpoint's namespace, "${namespace}"`);
    const scopes = this.options.reads.filter((scope) => coversKind(scope, POD) && coversObject(scope, pod));
    if (scopes.length === 0) return refused("is outside `reads` in the manifest");
    const { informer } = (this.watch ??= this.startWatch());
    const essence = (live?: CachedObject): string => JSON.stringify(this.addressOf(live, scopes));
    // Plugins share informers, and so a subscription's name must hold all that its test depends on.
    const subscription = `address ${JSON.stringify([this.grant, scopes])}`;
    informer.trackObject(dependencies, pod, subscription, ({ before, after }) => essence(before) !== essence(after));
    if (!informer.ready || !informer.resource) return informer.whyNotSynced(described);
    const access = { ...POD, namespace, name: scopes.every(({ name }) => name) ? pod.name : undefined };
    this.options.checkRead(informer.resource, access, this.reviews);
    const denied = this.options.checkRead(informer.resource, access, dependencies);
    if (denied) return denied;
    const found = this.addressOf(informer.get(pod.namespace, pod.name), scopes);
    return typeof found === "string" ? refused(found) : found;
  }

  /** Asked for each exchange, since an address passes to another Pod when its own has gone. Rejects with NoAnswer. */
  baseOf(pod: PodRef, signal: AbortSignal): Promise<URL> {
    return untilKnown(signal, (dependencies) => {
      const found = this.locate(pod, dependencies);
      if ("reason" in found && found.reason) throw new NoAnswer("unsent", found.message);
      return "base" in found ? found.base : undefined;
    });
  }

  close(): void {
    this.reviews.clear();
    this.watch?.release();
  }

  private startWatch(): NonNullable<Pods["watch"]> {
    const { namespace, labelSelector } = this.grant;
    const informer = this.options.cache.informerFor({ ...POD, namespace, labelSelector });
    return { informer, release: informer.keepWhole() };
  }

  private addressOf(live: CachedObject | undefined, scopes: Scope[]): Located | string {
    const { port, scheme = "http", labelSelector } = this.grant;
    if (!live) return `does not exist${labelSelector ? `, or does not match the endpoint's "${labelSelector}"` : ""}`;
    const { object } = live;
    if (!scopes.some((scope) => matchesSelectors(scope, object))) return "is outside `reads` in the manifest";
    if (member(object.spec, "hostNetwork")) return "uses its node's network";
    const address: Json | undefined = member(object.status, "podIP");
    if (member(object.status, "phase") !== "Running" || typeof address !== "string") return "is not running";
    const fault = addressFault(address, this.options.allowLoopback);
    if (fault) return `has an address that ${fault}`;
    return { base: new URL(`${scheme}://${isIP(address) === 6 ? `[${address}]` : address}:${port}/`), uid: live.uid };
  }
}
