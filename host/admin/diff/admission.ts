// Shows each live object to a plugin's admission hooks, as if it were being written now.
import type { Hooks } from "../../engine/hooks/hooks.js";
import type { EngineObserver, HookTrace } from "../../engine/model/observer.js";
import type { AdmissionHook, PluginDefinition } from "../../engine/model/plugin.js";
import { identityOf } from "../../engine/model/scopes.js";
import { rewriteOf } from "../../inspector/hook-calls.js";
import { NAMESPACES } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { isOfKind } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import { type LabelSelector, matchesLabels, parseLabelSelector } from "../../kube/selectors.js";
import { listMetadata, listPages } from "../../kube/list.js";
import { changesOf, maskFor, NO_MASK } from "./format.js";
import type { Preview } from "./preview.js";

const USER = { username: "reconcilium:diff" };
const CONCURRENT_OBJECTS = 32;

export interface AdmissionTrial {
  home: Cluster;
  hooks: Hooks;
  /** The host's, if it is known. */
  namespace?: string;
  showSecrets?: boolean;
}

async function unselectedNamespaces(home: Cluster, selector: LabelSelector | undefined): Promise<string[]> {
  if (!selector) return [];
  const requirements = parseLabelSelector(selector);
  const names = [];
  for await (const { metadata } of listMetadata(home, NAMESPACES)) {
    if (!matchesLabels(requirements, metadata.labels)) names.push(metadata.name);
  }
  return names;
}

/** Each hook gets the object as the mutating ones before it left it, as from the API server. */
async function admit(hooks: Hooks, plugin: string, chain: AdmissionHook[], live: KubeObject): Promise<void> {
  let object = live;
  for (const { name: hook, operations } of chain) {
    const write = operations.includes("CREATE")
      ? { operation: "CREATE" as const, oldObject: null }
      : { operation: "UPDATE" as const, oldObject: live };
    const verdict = await hooks.admit({ plugin, hook }, { ...write, object, userInfo: USER, dryRun: true });
    if (verdict.result === "changed") object = verdict.object;
  }
}

/** It observes the engine, since only a call's trace says what must be masked. */
export class AdmissionPreview implements EngineObserver {
  readonly objects = new Set<string>();
  private readonly notable: HookTrace[] = [];

  hook(trace: HookTrace): void {
    if (trace.hook.type === "convert") return;
    this.objects.add(identityOf(trace.object));
    if (trace.hook.verdict !== "allowed" || trace.hook.warnings.length > 0) this.notable.push(trace);
  }

  /** Adds what it finds to the preview. Rejects where the objects cannot be listed. */
  async run(trial: AdmissionTrial, { name: plugin, admission }: PluginDefinition, into: Preview): Promise<void> {
    if (!admission) return;
    const { home, hooks, namespace, showSecrets } = trial;
    const unselected = await unselectedNamespaces(home, admission.namespaceSelector);
    const exempt = new Set(["kube-system", ...(namespace ? [namespace] : []), ...unselected]);
    const isExempt = (object: KubeObject): boolean =>
      exempt.has(isOfKind(object, NAMESPACES) ? object.metadata.name : (object.metadata.namespace ?? ""));
    const ordered = admission.hooks.toSorted((a, b) => Number(a.type === "validate") - Number(b.type === "validate"));
    const kindOf = ({ for: scope }: AdmissionHook): string => `${scope.apiVersion} ${scope.kind}`;
    for (const kind of new Set(ordered.map(kindOf))) {
      const chain = ordered.filter((hook) => kindOf(hook) === kind);
      const scope = chain[0]!.for;
      const lookup = await home.discovery.resolve(scope.apiVersion, scope.kind);
      // The plugin's own state says so.
      if (lookup.state !== "served") continue;
      const inOne = lookup.resource.namespaced && chain.every((hook) => hook.for.namespace === scope.namespace);
      for await (const page of listPages(home, lookup.resource, inOne ? scope.namespace : undefined)) {
        const objects = page.filter((object) => !isExempt(object)).values();
        const work = async (): Promise<void> => {
          for (const object of objects) await admit(hooks, plugin, chain, object);
        };
        await Promise.all(Array.from({ length: CONCURRENT_OBJECTS }, work));
      }
    }
    const traces = this.notable
      .splice(0)
      .sort((a, b) => identityOf(a.object).localeCompare(identityOf(b.object), "en"));
    for (const trace of traces) report(trace, showSecrets ? NO_MASK : maskFor(trace), into);
  }
}

function report(trace: HookTrace, mask: typeof NO_MASK, into: Preview): void {
  const { plugin, reconciler, object, hook } = trace;
  if (hook.type === "convert") return;
  const message = trace.message && mask.text(trace.message);
  if (hook.verdict === "failed") return void into.errors.push({ plugin, object, message: message! });
  into.admission.push({
    plugin,
    hook: reconciler,
    object,
    verdict: hook.verdict === "allowed" ? "warned" : hook.verdict,
    message,
    warnings: hook.warnings.map((warning) => mask.text(warning)),
    changes: changesOf(rewriteOf(mask, trace)),
  });
}
