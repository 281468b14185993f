// An owner, and the host that acts for it, as plain values.
import type { OwnerReference } from "../../kube/objects.js";
import type { ObjectRef } from "../model/abi.js";
import {
  digest,
  type Incarnation,
  isSuccessor,
  type Mark,
  type MarkedObject,
  type MarkValue,
  type OwnerName,
} from "./marks.js";
import type { Notes } from "./migrations.js";

/** What a host knows of its own plugins. */
export interface HostView {
  /** `namespace/catalog`. `diff` has none, since it speaks for whichever host wrote a mark. */
  name: string | undefined;
  /** The identities of the clusters that it has identified. */
  clusters: Set<string>;
  /** The reconcilers of each running plugin. */
  running: Map<string, string[]>;
  removed: Set<string>;
  /** Every plugin that there is, once the catalog has said so. */
  present?: Set<string>;
}

export type OwnerState = "living" | "terminating" | "gone";

/** An owner as one cluster's children see it. */
export interface Owner extends Incarnation {
  id: string;
  name: OwnerName;
  namespace: string;
  kind: string;
  state: OwnerState;
  /** In seconds. Absent once the owner is gone. */
  createdAt?: number;
  /** Absent once the owner is gone, and for children in another cluster. */
  reference?: OwnerReference;
  /** The address of its cluster's API server. Absent for children in the host's own cluster. */
  server?: string;
  /** These two are as in a mark. */
  home?: string;
  epoch?: number;
  /** Those of the last objects of this name whose deletion this host saw begin or end. */
  endedUids?: string[];
  /** It was seen to be deleted with `--cascade=orphan`. */
  orphans?: boolean;
  /** Its own UID then, or that of an earlier object of its name whose children may not all be released yet. */
  orphanedBy?: string;
  /** The UID of the object that had this name before, where this host reconciled one. */
  formerUid?: string;
  /** For an owner that is gone: the `createdAt` of the last object of its name that this host saw. */
  lastCreatedAt?: number;
  notes?: Notes;
  host: HostView;
}

/** What a plan has asked for to keep a child from being lost, whatever its mark says yet. */
export interface Protection {
  orphans?: boolean;
  retain?: MarkValue["retain"];
}

/** What this host last saw of a child that its owner's plan named. */
export interface LastObserved {
  ref: ObjectRef;
  uid: string;
  mark: Mark;
  /** The owner's, when it last had the child as it wanted it. */
  ownerUid?: string;
  generation?: number;
  /** The version that was found or made to be as `mark` says. */
  appliedVersion?: string;
  /** Its removal was held or failed. Whoever takes the mark off it now means to keep it. */
  dropped?: true;
  /** It could not be written to the mark. */
  unwritten?: Protection;
}

/** Where it is not known which object is meant, any of that name counts. */
export const wasSeenToEnd = ({ endedUids = [] }: Owner, uid = endedUids[0]): boolean => endedUids.includes(uid!);

/** How this very child names this very owner once released. A copy, or a later owner of that name, may be someone else's. */
export const releaserOf = ({ id, name, uid }: Owner, child: MarkedObject): string =>
  `${name.plugin}/${digest(`${id}${uid}${child.namespace}/${child.name}`)}`;

/** Whether the owner, or its cluster, was restored since its plan last named this child. */
export function hasGoneBack(owner: Owner, { generation, mark }: LastObserved): boolean {
  return isSuccessor(owner, { generation, clusterVersion: mark.value.clusterVersion });
}

/** Whether the mark names an owner like this one, on a cluster that may since have been rebuilt as this one's. */
export function isFromOtherHub({ value }: Mark, { name, host }: Owner): boolean {
  const isNamesake =
    value.plugin === name.plugin && value.reconciler === name.reconciler && value.object === name.object;
  return isNamesake && value.cluster !== name.cluster && value.host === host.name;
}

/** The owner's reference, where Kubernetes allows this child one. */
export function allowedReference(owner: Owner, childNamespace: string | undefined): OwnerReference | undefined {
  return owner.namespace === "" || owner.namespace === childNamespace ? owner.reference : undefined;
}

/** A plugin has one inventory a namespace, so hosts in one namespace run the same plugin, wherever they read its spec. */
export function sameInstallation({ value }: Mark, host: string | undefined): boolean {
  return !host || typeof value.host !== "string" || value.host.split("/")[0] === host.split("/")[0];
}

/** Release 0.2 wrote neither `home` nor `key`, so a mark with neither may be any host's. */
export const isFromOtherHome = ({ value }: Mark, home: string | undefined): boolean =>
  value.home !== home && (value.home ?? value.key) !== undefined;

/** Whether the host of another cluster wrote the mark for another owner of this name. Both may be running. */
export const isOfNamesake = ({ value }: Mark, { home, uid }: Pick<Owner, "home" | "uid">): boolean =>
  Boolean(home && value.home && value.home !== home && value.ownerUid && value.ownerUid !== uid);

/** Whether this mark's plugin or reconciler is known to have been removed. */
export function isAbandoned(mark: Mark, host: HostView): boolean {
  const { plugin, reconciler, cluster } = mark.value;
  // What is installed here says nothing of another installation's plugin, nor of an owner on a cluster that we lack.
  if (!sameInstallation(mark, host.name) || (cluster && !host.clusters.has(cluster))) return false;
  const reconcilers = host.running.get(plugin);
  if (reconcilers) return !reconcilers.includes(reconciler);
  return host.removed.has(plugin) || (mark.value.host === host.name && host.present?.has(plugin) === false);
}
