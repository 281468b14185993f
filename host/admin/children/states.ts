// Says of each mark whether an owner still looks after its child. Without a host no plan is known, so a child whose
// owner lives counts as owned.
import { messageOf } from "../../base/errors.js";
import { HOME, type Reconciler, type Scope, SINGLETON } from "../../engine/model/plugin.js";
import { coversKind, coversObject, splitKey } from "../../engine/model/scopes.js";
import { groupKindOf, type Mark } from "../../engine/ownership/marks.js";
import { migrateMark, type Notes } from "../../engine/ownership/migrations.js";
import { sameInstallation } from "../../engine/ownership/owner.js";
import { ownerSeenAt } from "../../engine/ownership/proof.js";
import { ownerKindOf } from "../../engine/ownership/verdict.js";
import { groupOf, type Resource } from "../../kube/objects.js";
import { listMetadata } from "../../kube/list.js";
import type { KnownCluster } from "./clusters.js";
import type { InstalledPlugin } from "./installed.js";
import type { Marked } from "./search.js";

export interface Verdict {
  /** `Unknown`: it cannot be told from here, so the child is never released or deleted. */
  state: "Owned" | "Orphaned" | "Terminating" | "Unknown";
  reason?: string;
  /** An orphan that a living owner may yet take over. */
  mayBeClaimed?: boolean;
}

/** One mark on one object. A shared object is a child once for each owner. */
export interface Child extends Marked, Verdict {
  mark: Mark;
  ownerKind?: string;
  /** Absent where it is none of the connected clusters. */
  ownerCluster?: KnownCluster;
}

type Subject = Omit<Child, keyof Verdict>;

const orphaned = (reason: string): Verdict => ({ state: "Orphaned", reason });
const unknown = (reason: string): Verdict => ({ state: "Unknown", reason });

function isOwnedBy(scope: Scope, { cluster, live }: Marked): boolean {
  const sameGroup = groupOf(scope.apiVersion) === groupOf(live.apiVersion);
  // A kind is one set of objects under all its versions.
  const kind = { cluster: scope.cluster, apiVersion: sameGroup ? scope.apiVersion : live.apiVersion, kind: live.kind };
  return cluster.names.includes(scope.cluster ?? HOME) && coversKind(scope, kind) && coversObject(scope, live);
}

/** Judges children as of one moment: it lists each owner's kind once for each namespace, and remembers the answer. */
export class ChildStates {
  private readonly ownerNames = new Map<string, Promise<Set<string>>>();

  constructor(
    private readonly plugin: InstalledPlugin,
    private readonly clusters: KnownCluster[],
    /** The user vouches that no host runs the plugin. */
    private readonly assumeRemoved: boolean,
  ) {}

  async judge(marked: Marked, mark: Mark, notes: Notes): Promise<Child> {
    const { cluster: identity } = mark.value;
    const ownerCluster = identity
      ? this.clusters.find(({ uid, api }) => identity === uid || identity === api.server)
      : marked.cluster;
    const reconciler = this.plugin.scopes?.reconcilers.find(({ name }) => name === mark.value.reconciler);
    const ownerKind =
      ownerKindOf(marked.live, migrateMark(mark, marked.live, notes)) ?? (reconciler && groupKindOf(reconciler.for));
    const subject = { ...marked, mark, ownerKind, ownerCluster };
    const verdict = await this.verdictOn(subject, reconciler).catch((error: unknown) =>
      unknown(`cannot look for its owner: ${messageOf(error)}`),
    );
    return { ...subject, ...verdict };
  }

  private async verdictOn(subject: Subject, reconciler: Reconciler | undefined): Promise<Verdict> {
    const { live, mark, ownerCluster } = subject;
    if (live.terminating) return { state: "Terminating" };
    if (this.assumeRemoved) return orphaned("its plugin is taken to be removed");
    if (!ownerCluster) return this.verdictWithoutCluster(subject, reconciler);
    const abandoned = this.whyAbandoned(subject, ownerCluster, reconciler);
    if (abandoned && this.isOurs(mark)) return orphaned(abandoned);
    if (!(await this.ownerExists(subject, ownerCluster, reconciler))) return orphaned("its owner does not exist");
    if (abandoned) {
      const installation = `the installation ${mark.value.host ?? "that made it"}`;
      const hint = this.plugin.present
        ? "if that is this one, give its --namespace"
        : "give that host's -f files, or --assume-removed";
      return unknown(`${installation} may still run its plugin; ${hint}`);
    }
    if (live.ownedBy(mark.id)) return { state: "Owned" };
    return { ...orphaned("it was restored or copied, and its owner has not taken it back"), mayBeClaimed: true };
  }

  /** Whether what was found of the plugin holds for the host that wrote the mark. */
  private isOurs(mark: Mark): boolean {
    const { catalog, namespace, present, hasNamesake } = this.plugin;
    // That a plugin is absent from one catalog says nothing of another, even in the same namespace.
    if (present && namespace) return sameInstallation(mark, `${namespace}/${catalog}`);
    return String(mark.value.host).endsWith(`/${catalog}`) && !hasNamesake;
  }

  /** Why this plugin will never reconcile the child again, whether or not its owner exists. */
  private whyAbandoned(subject: Subject, ownerCluster: KnownCluster, reconciler?: Reconciler): string | undefined {
    const { present, scopes } = this.plugin;
    const { mark, ownerKind } = subject;
    if (!present) return "its plugin was removed";
    if (!scopes) return undefined;
    if (!reconciler) return `the plugin no longer has the reconciler "${mark.value.reconciler}"`;
    const scope = reconciler.for;
    if (ownerKind !== groupKindOf(scope)) return `its reconciler is now for ${groupKindOf(scope)}`;
    const { namespace, name } = splitKey(mark.value.object);
    const inScope = coversObject(scope, { namespace: namespace || scope.namespace, name });
    if (!inScope || !ownerCluster.names.includes(scope.cluster ?? HOME)) return "its owner is now outside `for`";
    return scopes.owns.some((owned) => isOwnedBy(owned, subject)) ? undefined : "it is now outside `owns`";
  }

  /** The mark names a cluster that is not connected: another one, or the reconciler's own before it was rebuilt. */
  private async verdictWithoutCluster(subject: Subject, reconciler: Reconciler | undefined): Promise<Verdict> {
    const { live, mark, cluster } = subject;
    const current = reconciler && this.clusters.find(({ names }) => names.includes(reconciler.for.cluster ?? HOME));
    const isNewer = current?.createdAt !== undefined && current.createdAt >= ownerSeenAt(live, mark);
    if (!isNewer || current === cluster || !this.isOurs(mark)) {
      return unknown("its owner is on another cluster; give that one with --cluster");
    }
    const mayBeClaimed = await this.ownerExists(subject, current, reconciler);
    return { ...orphaned("its owner's cluster was rebuilt"), mayBeClaimed };
  }

  private async ownerExists(
    { mark, ownerKind }: Subject,
    cluster: KnownCluster,
    reconciler: Reconciler | undefined,
  ): Promise<boolean> {
    if (!ownerKind) throw new Error("its mark does not say the kind");
    // A singleton's object is its plugin, which under -f has no resource.
    if (ownerKind === groupKindOf(SINGLETON) && mark.value.object === mark.value.plugin) return true;
    const { discovery } = cluster.api;
    const [kind = "", ...group] = ownerKind.split(".");
    const resource = discovery.preferred(group.join("."), kind);
    const { namespace, name } = splitKey(mark.value.object);
    if (resource) return (await this.namesIn(cluster, resource, namespace)).has(name);
    // Discovery also leaves out the kinds of an aggregated API that is down.
    const isFor = reconciler && groupKindOf(reconciler.for) === ownerKind;
    if (isFor && discovery.lookup(reconciler.for.apiVersion, kind).state === "notServed") return false;
    throw new Error(`${ownerKind} is not served`);
  }

  private namesIn({ api }: KnownCluster, resource: Resource, namespace: string): Promise<Set<string>> {
    const list = async (): Promise<Set<string>> => {
      const names = new Set<string>();
      for await (const { metadata } of listMetadata(api, resource, namespace)) names.add(metadata.name);
      return names;
    };
    const key = `${api.name} ${groupKindOf(resource)} ${namespace}`;
    if (!this.ownerNames.has(key)) this.ownerNames.set(key, list());
    return this.ownerNames.get(key)!;
  }
}
