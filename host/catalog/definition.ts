// From a module and its settings to what the engine runs.
import type { JsonObject } from "../base/json.js";
import { NOWHERE, type Place } from "../base/shape.js";
import {
  type AdmissionHook,
  type AdmissionSettings,
  type PluginDefinition,
  type Reconciler,
  type Scope,
  scopesOf,
  type ServiceAccount,
} from "../engine/model/plugin.js";
import { groupKindOf } from "../engine/ownership/marks.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { checkConfig } from "./config.js";
import { digestOf } from "./digest.js";
import { type EndpointSettings, grantedEndpoints } from "./endpoint-grants.js";
import { checkClustersGranted, grantedAdmission } from "./grants.js";
import { limitsOf } from "./limits.js";
import { withReason } from "./load-error.js";
import { checkManifest, hasWork, type Manifest, manifestOf, toStored } from "./manifest.js";
import { expandKinds, filledScopes, type Written } from "./scopes.js";

// Each takes a watch, so a small manifest must not multiply into more than the host can hold.
const MOST_EXPANDED_SCOPES = 1_000;

export interface PluginSettings {
  name: string;
  bytes: Uint8Array;
  config?: JsonObject;
  serviceAccount?: ServiceAccount;
  /** The connections that it may use, besides home. */
  clusters?: string[];
  limits?: { memory?: string | number; time?: string };
  endpoints?: Record<string, EndpointSettings>;
  admission?: Partial<AdmissionSettings>;
  /** `Skip` leaves the module's CRDs to someone else. */
  crds?: "Apply" | "Skip";
  /** Where these were written, for messages. */
  place?: Place;
}

type Configured = Pick<
  PluginDefinition,
  "config" | "sensitiveConfig" | "reconcilers" | "reads" | "owns" | "patches" | "deletes"
> & { hooks?: AdmissionHook[] };

/** The name is in children's marks, so it depends on neither the kind's version nor its place in the list. */
export function expandReconciler(reconciler: Manifest["reconcilers"][number]): Reconciler[] {
  if (reconciler.for.kinds === undefined) return [reconciler];
  return expandKinds(reconciler.for).map((scope) => ({
    ...reconciler,
    name: `${reconciler.name}/${groupKindOf(scope)}`,
    handler: reconciler.name,
    for: scope,
  }));
}

/** The config with its defaults, and the manifest's scopes with each `${key}` filled in and one kind each. */
export async function configure(manifest: Manifest, given: JsonObject, place: Place): Promise<Configured> {
  const { config, sensitiveConfig } = await checkConfig(manifest.config, given, place);
  const where = (): string => [place.where, "the module's manifest"].filter(Boolean).join(": ");
  const filled = checkManifest({ value: toStored(manifest), where }, filledScopes(config, sensitiveConfig, place));
  const scopes: Written<Scope>[] = [...scopesOf(filled), ...(filled.admission ?? []).map((hook) => hook.for)];
  const expanded = scopes.reduce((sum, { kinds }) => sum + (kinds?.length ?? 0), 0);
  if (expanded > MOST_EXPANDED_SCOPES) {
    place.refuse(`the module's \`kinds\` come to ${expanded} scopes, and the limit is ${MOST_EXPANDED_SCOPES}`);
  }
  const reconcilers = filled.reconcilers.flatMap(expandReconciler);
  const hooks = filled.admission?.flatMap((hook) => expandKinds(hook.for).map((scope) => ({ ...hook, for: scope })));
  if (!hasWork({ ...filled, reconcilers, admission: hooks })) {
    place.refuse("it lists no kinds, which leaves the plugin nothing to do");
  }
  return {
    config,
    sensitiveConfig,
    reconcilers,
    reads: filled.reads.flatMap(expandKinds),
    owns: filled.owns.flatMap(expandKinds),
    patches: filled.patches.flatMap(expandKinds),
    ...(filled.deletes && { deletes: filled.deletes.flatMap(expandKinds) }),
    ...(hooks?.length && { hooks }),
  };
}

async function configureGranted(
  settings: PluginSettings,
): Promise<Omit<PluginDefinition, "name" | "digest" | "guest">> {
  const { bytes, config = {}, clusters = [], place = NOWHERE } = settings;
  const manifest = await withReason("InvalidManifest", () => manifestOf(bytes));
  const { endpoints, conversions, crds } = manifest;
  const { hooks, ...configured } = await withReason("InvalidConfig", () =>
    configure(manifest, config, place.at("config")),
  );
  checkClustersGranted(scopesOf(configured), clusters, place.at("clusters"));
  const powers = { reads: configured.reads, serviceAccount: settings.serviceAccount, hooks };
  return {
    ...configured,
    ...(endpoints && {
      endpoints: grantedEndpoints(endpoints, settings.endpoints ?? {}, powers, place.at("endpoints")),
    }),
    ...(hooks && { admission: grantedAdmission(hooks, settings.admission, place.at("admission")) }),
    ...(conversions?.length && { conversions }),
    ...(crds?.length && settings.crds !== "Skip" && { crds }),
  };
}

/** Rejects with an InputError that says what to fix. The caller, or the engine, must unload the guest. */
export async function definePlugin(settings: PluginSettings, sandbox: Sandbox): Promise<PluginDefinition> {
  const { name, bytes, serviceAccount } = settings;
  const limits = await withReason("InvalidSpec", () => limitsOf(settings));
  const guest = await withReason("InvalidModule", () => sandbox.load(bytes, limits));
  try {
    return { name, digest: digestOf(bytes), guest, serviceAccount, ...(await configureGranted(settings)) };
  } catch (error) {
    guest.unload();
    throw error;
  }
}
