// The entries of the two webhook configurations.
import { type Json, jsonEqual, type JsonObject } from "../base/json.js";
import type { PluginHooks } from "../engine/hooks/plugin-hooks.js";
import { ADMISSION_TIMEOUT_MS } from "../engine/hooks/hooks.js";
import type { AdmissionHook } from "../engine/model/plugin.js";
import type { Resource } from "../kube/objects.js";
import { type LabelSelector, parseLabelSelector } from "../kube/selectors.js";
import type { ClientConfig, ClientConfigs } from "./address.js";
import { webhookName } from "./names.js";
import { conditionsFor, indirectRules, objectRules } from "./rules.js";

export type Webhook = JsonObject & { name: string; clientConfig: ClientConfig };

const NAMESPACE_NAME = "kubernetes.io/metadata.name";

/** Kubernetes has no `<` or `>` here, so the host alone applies those. */
function expressionsOf(selector: string | LabelSelector | undefined): Json[] {
  return parseLabelSelector(selector ?? "").map(({ key, operator, values }) =>
    operator === "In" || operator === "NotIn"
      ? { key, operator, values }
      : { key, operator: operator === "DoesNotExist" ? operator : "Exists" },
  );
}

/** What the host needs in order to start, and no hook is called for. */
export interface Exemptions {
  namespaces: string[];
  /** Where the host keeps its records. */
  recordsNamespace: string;
}

/** The entries for the plugin's granted hooks of this type, with every default spelled out as the server stores it. */
export function webhooksOf(
  { definition, grants }: PluginHooks,
  type: AdmissionHook["type"],
  exemptions: Exemptions,
  clientConfigs: ClientConfigs,
): Webhook[] {
  // A hook with `kinds` is several of one name, which differ only in the kind.
  const byName = new Map<string, { hook: AdmissionHook; resources: Resource[] }>();
  for (const [hook, grant] of grants.admission) {
    if (hook.type !== type || grant.state !== "granted") continue;
    byName.set(hook.name, { hook, resources: [...(byName.get(hook.name)?.resources ?? []), grant.to] });
  }
  return [...byName.values()].flatMap(({ hook, resources }) => {
    const { mode, failurePolicy, namespaceSelector } = definition.admission!;
    const route = { plugin: definition.name, hook: hook.name };
    const namespaces = [
      { key: NAMESPACE_NAME, operator: "NotIn", values: exemptions.namespaces },
      ...(hook.for.namespace ? [{ key: NAMESPACE_NAME, operator: "In", values: [hook.for.namespace] }] : []),
      ...expressionsOf(namespaceSelector),
    ];
    const conditions = conditionsFor(hook, resources, exemptions.recordsNamespace);
    const webhook = {
      name: webhookName(route),
      clientConfig: clientConfigs.for(route),
      namespaceSelector: { matchExpressions: namespaces },
      objectSelector: {},
      matchConditions: conditions.length > 0 ? conditions : undefined,
      matchPolicy: "Equivalent",
      failurePolicy: mode === "Warn" ? "Ignore" : failurePolicy,
      sideEffects: "None",
      timeoutSeconds: ADMISSION_TIMEOUT_MS / 1000,
      admissionReviewVersions: ["v1"],
      reinvocationPolicy: type === "mutate" ? "IfNeeded" : undefined,
    };
    const rules = resources.flatMap((resource) => objectRules(hook, resource));
    const indirect = resources.flatMap((resource) => indirectRules(hook, resource));
    const labels = expressionsOf(hook.for.labelSelector);
    if (labels.length === 0) return { ...webhook, rules: [...rules, ...indirect] };
    // A Scale or an Eviction has none of its object's labels, so the host alone can select those.
    return [
      { ...webhook, rules, objectSelector: { matchExpressions: labels } },
      ...(indirect.length > 0 ? [{ ...webhook, name: webhookName(route, "subresources"), rules: indirect }] : []),
    ];
  });
}

/** A newer API server may add defaults of its own. */
export function sameWebhooks(wanted: Webhook[], live: Webhook[], except?: "clientConfig"): boolean {
  const same = (webhook: Webhook, index: number): boolean =>
    Object.keys(webhook).every((key) => key === except || jsonEqual(webhook[key], live[index]![key]));
  return wanted.length === live.length && wanted.every(same);
}
