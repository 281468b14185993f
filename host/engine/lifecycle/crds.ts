// Applies the CRDs that a module brings. They are never deleted: that would delete every object of their kinds.
import { sleep } from "../../base/clock.js";
import { Failure } from "../../base/errors.js";
import { type JsonObject, member, stringifyJson } from "../../base/json.js";
import { CRDS } from "../../kube/built-in-kinds.js";
import { hasCode, ignoreNotFound } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/objects.js";
import type { ClusterRequest } from "../../kube/request.js";
import { userOf } from "../auth/accounts.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { PluginContext } from "../context/plugin-context.js";
import { UNSERVED_ANNOTATION, unservedIn, versionsOf, withServed } from "../model/crd-versions.js";
import { HOME, type PluginDefinition, type PluginHealth } from "../model/plugin.js";
import { digest, MANAGER_PREFIX } from "../ownership/marks.js";
import { retrying } from "./retrying.js";
import { relistUntilCurrent } from "./schema-change.js";

const HASH = "reconcilium.dev/crd-hash";
// The same for every plugin, so that a version which one has dropped goes, also after the Plugin is renamed.
const MANAGER = `${MANAGER_PREFIX}crds`;
const CONFLICT_RETRIES = 5;
// Where there are several API servers, they wait 5 s before they serve a new CRD.
const ESTABLISH_MS = 10_000;
const APPLYING: PluginHealth = { state: "Loading", message: "applying its CRDs" };

type CrdHooks = { beforeCrds(): Promise<void>; registersOn(crd: string): boolean };

/**
 * An owner reference could get the CRD deleted, and a conversion webhook of the module's choosing would be sent every
 * object. The host's own conversion settings have a field manager of their own.
 */
function contentOf({ apiVersion, kind, metadata: { name, labels, annotations }, spec }: KubeObject): KubeObject {
  const content = {
    apiVersion,
    kind,
    metadata: { name, labels, annotations },
    spec: { ...(spec as JsonObject), conversion: undefined },
  };
  const hash = digest(stringifyJson(content));
  return { ...content, metadata: { name, labels, annotations: { ...annotations, [HASH]: hash } } };
}

/** Throws where another CRD has one of its names. The server accepts such a CRD, and never serves it. */
function requireNamesAccepted({ status, metadata }: KubeObject): void {
  const conditions = (member(status, "conditions") ?? []) as JsonObject[];
  const refused = conditions.find(({ type, status }) => type === "NamesAccepted" && status === "False");
  if (refused) throw new Failure(`${metadata.name}: ${String(refused.message)}`);
}

/** The apply for each of the module's CRDs, as the plugin's account. */
export function crdApplies({ crds = [], serviceAccount }: PluginDefinition): (ClusterRequest & { body: KubeObject })[] {
  const impersonate = serviceAccount && userOf(serviceAccount);
  const query = { fieldManager: MANAGER, force: "true" };
  return crds.map(contentOf).map((body) => {
    return { method: "PATCH", patchType: "apply", resource: CRDS, name: body.metadata.name, impersonate, query, body };
  });
}

/**
 * The body with the versions switched off that lack their conversion: all of a new CRD's, until the host has registered
 * one, and those of a live one that lost theirs. It holds only for the CRD as it was seen.
 */
function guarded(body: KubeObject, live: KubeObject | undefined, isConverted: boolean): KubeObject {
  const lacksConversion = (name: string, storage: boolean): boolean =>
    live ? unservedIn(live).includes(name) && (isConverted || !storage) : isConverted;
  const names = versionsOf(body).flatMap(({ name, served, storage }) =>
    served && lacksConversion(name, storage) ? name : [],
  );
  const annotations = {
    ...body.metadata.annotations,
    ...(names.length > 0 && { [UNSERVED_ANNOTATION]: names.join() }),
  };
  // No object has version 1, so that apply can only create.
  const metadata = { ...body.metadata, annotations, resourceVersion: live?.metadata.resourceVersion ?? "1" };
  return { ...body, metadata, spec: { ...(body.spec as JsonObject), versions: withServed(body, names, false) } };
}

/** Whether a kind that the module's CRDs serve is still unknown to discovery, or to one of these informers. */
function lacksOwnKind({ definition: { crds = [] }, engine }: PluginContext, informers: TrackedInformer[]): boolean {
  const { discovery } = engine.cluster(HOME).api;
  const missed = informers.filter(({ cluster, notServed }) => cluster === HOME && notServed);
  return crds.some((crd) => {
    const kind = String(member(member(crd.spec, "names"), "kind"));
    const served = versionsOf(crd).filter(({ served }) => served);
    return served.some(({ name }) => {
      const apiVersion = `${String(member(crd.spec, "group"))}/${name}`;
      if (discovery.lookup(apiVersion, kind).state !== "served") return true;
      return missed.some(({ selection }) => selection.apiVersion === apiVersion && selection.kind === kind);
    });
  });
}

/** Applies each CRD that is missing, or was applied from other content. No kind is served ahead of its hooks. */
async function applyCrds(
  { definition, engine, stopping }: PluginContext,
  hooks: CrdHooks,
  updated: Set<string>,
): Promise<void> {
  const beforeSend = (): void => stopping.signal.throwIfAborted();
  const { api } = engine.cluster(HOME);
  async function ensure(apply: ClusterRequest & { body: KubeObject }, retries: number): Promise<void> {
    const { resource, name, impersonate, body } = apply;
    const live = await api.request({ method: "GET", resource, name, impersonate }).catch(ignoreNotFound);
    if (live && live.metadata.annotations?.[HASH] === body.metadata.annotations![HASH])
      return requireNamesAccepted(live);
    await hooks.beforeCrds();
    try {
      await api.request({ ...apply, body: guarded(body, live, hooks.registersOn(name!)), beforeSend });
    } catch (error) {
      if (!hasCode(error, 409) || retries === 0) throw error;
      return ensure(apply, retries - 1);
    }
    if (live) updated.add(name!);
    await api.discovery.refresh();
  }
  for (const apply of crdApplies(definition)) await ensure(apply, CONFLICT_RETRIES);
}

/** Applies one version's CRDs, once. A standby leaves that until it takes over: its version may be the older one. */
export class CrdInstaller {
  /** Set from when this replica begins to apply them until it has. */
  blocker: PluginHealth | undefined;
  /** The plugin has been ready, or its CRDs have had time to be served. From then on a missing kind is a problem. */
  areDue = false;
  private hasBegun = false;

  constructor(
    private readonly plugin: PluginContext,
    private readonly informers: () => TrackedInformer[],
    private readonly changed: () => void,
  ) {}

  /** A kind that is on its way is no problem to report. */
  excuse(health: PluginHealth | undefined): PluginHealth | undefined {
    return health?.state === "Waiting" && health.reason === "NotServed" && this.isAwaited ? APPLYING : health;
  }

  async ensure(hooks: CrdHooks): Promise<void> {
    if (this.hasBegun || !this.isOurs) return;
    this.hasBegun = true;
    const block = (blocker: PluginHealth | undefined): void => {
      this.blocker = blocker;
      this.changed();
    };
    block(APPLYING);
    const updated = new Set<string>();
    await retrying(this.plugin, "cannot apply its CRDs", () => applyCrds(this.plugin, hooks, updated), block);
    await relistUntilCurrent(this.plugin, this.informers, updated);
    block(undefined);
    if (!this.isAwaited) return;
    await sleep(this.plugin.clock, ESTABLISH_MS, this.plugin.stopping.signal);
    this.areDue = true;
    this.changed();
  }

  private get isOurs(): boolean {
    const { definition, engine } = this.plugin;
    return Boolean(definition.crds?.length) && (engine.isLeader() || engine.sharded);
  }

  private get isAwaited(): boolean {
    return !this.areDue && this.isOurs && lacksOwnKind(this.plugin, this.informers());
  }
}
