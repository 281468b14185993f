// All that a cluster with a host needs in order to run a plugin.
import { gzipSync } from "node:zlib";
import { InputError } from "../base/errors.js";
import { type JsonObject, parseJson } from "../base/json.js";
import { NOWHERE } from "../base/shape.js";
import { configure } from "../catalog/definition.js";
import { digestOf } from "../catalog/digest.js";
import { grantedEndpoints } from "../catalog/endpoint-grants.js";
import { encodeSpec } from "../catalog/last-good/store.js";
import { naming } from "../catalog/load-error.js";
import { checkSpec, type ModuleSource, PLUGINS } from "../catalog/spec.js";
import { type AdmissionSettings, type Approval, scopesOf } from "../engine/model/plugin.js";
import { formatBytes } from "../sandbox/limits.js";
import { type PluginInput, pluginsIn } from "./plugins.js";
import { needsOn } from "./rbac/needs.js";
import { type Printed, rbacFor, rbacObjects, type RbacOptions } from "./rbac/rbac.js";
import { requireAddresses } from "./settings.js";
import { cautionsOf } from "./warnings.js";
import { toYamlStream } from "./yaml.js";

const CHART_ACCOUNT = { namespace: "reconcilium-system", name: "reconcilium" };
const MODULE_LABEL = "reconcilium.dev/module";
const MODULE_KEY = "module.wasm.gz";
const CONFIG_MAP_BYTES = 2 ** 20 - 1024;
// kubectl's client-side apply copies the object into an annotation, and those may take 256 KiB.
const CLIENT_SIDE_BYTES = 255 * 1024;

export interface InstallOptions extends RbacOptions {
  maxDeletions?: number;
  approval?: Approval;
  admissionMode?: AdmissionSettings["mode"];
  failurePolicy?: AdmissionSettings["failurePolicy"];
}

type Note = (text: string) => void;

/** Where the host will find the module, and the ConfigMap to put it in if it is a file here. */
function sourceFor({ spec, module }: PluginInput, note: Note): { source: ModuleSource; configMap?: object } {
  if (module.pinned) return { source: { oci: module.pinned } };
  if (!("bytes" in spec.source || "file" in spec.source)) return { source: spec.source };
  const zipped = gzipSync(module.bytes, { level: 9 });
  if (zipped.length > CONFIG_MAP_BYTES) {
    const size = `the module takes ${formatBytes(zipped.length)} in gzip, and a ConfigMap holds 1 MiB`;
    throw new InputError(`${size}; \`reconcilium push\` it to a registry, and install that reference`);
  }
  const encoded = zipped.toString("base64");
  if (encoded.length > CLIENT_SIDE_BYTES)
    note("this output is for `kubectl apply --server-side`, since it has a large module in it");
  // Whoever can edit a ConfigMap in the account's namespace can, as a rule, already run Pods as that account.
  const { namespace } = spec.serviceAccount;
  // With the digest in the name, module and config change in one write, that of the Plugin.
  const name = `${spec.name}-${digestOf(module.bytes).slice(7, 19)}`;
  const metadata = { namespace, name, labels: { [MODULE_LABEL]: spec.name } };
  const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata, binaryData: { [MODULE_KEY]: encoded } };
  return { source: { configMap: { namespace, name, key: MODULE_KEY } }, configMap };
}

/** The spec, with the grants that the module needs. It is refused here if the host would refuse it. */
async function grantedSpec(plugin: PluginInput, options: InstallOptions, note: Note): Promise<PluginInput["spec"]> {
  const { spec, manifest } = plugin;
  const { hooks, ...scopes } = await configure(manifest, spec.config ?? {}, NOWHERE.at("config")).catch((error) => {
    throw error instanceof InputError ? new InputError(`${error.message}; --set and --config give the config`) : error;
  });
  requireAddresses(manifest, spec.endpoints);
  const powers = { reads: scopes.reads, serviceAccount: spec.serviceAccount, hooks };
  grantedEndpoints(manifest.endpoints ?? [], spec.endpoints ?? {}, powers, NOWHERE.at("endpoints"));
  const used = scopesOf(scopes).flatMap(({ cluster }) => cluster ?? []);
  const clusters = [...new Set([...(spec.clusters ?? []), ...used])];
  for (const cluster of new Set(used)) {
    note(`"${spec.name}" is granted cluster "${cluster}", where it acts with that connection's own credentials`);
    for (const text of cautionsOf(await needsOn(plugin, cluster)))
      note(`on cluster "${cluster}", "${spec.name}" ${text}`);
  }
  const { mode = "Enforce", failurePolicy = "Fail" } = spec.admission ?? {};
  const admission = hooks && {
    ...spec.admission,
    mode: options.admissionMode ?? mode,
    failurePolicy: options.failurePolicy ?? failurePolicy,
  };
  if (hooks || manifest.conversions?.length) {
    note(`"${spec.name}" needs a host that serves webhooks: the chart's webhooks.enabled, or --webhook-listen`);
  }
  if (admission?.mode === "Warn") note(`the rules of "${spec.name}" only warn, under mode: Warn`);
  else if (admission?.failurePolicy === "Fail") {
    note(`writes that "${spec.name}" checks fail while no replica answers; --failure-policy Ignore lets them pass`);
  }
  const maxDeletions = options.maxDeletions ?? spec.maxDeletions;
  return {
    ...spec,
    approval: options.approval ?? spec.approval,
    clusters: clusters.length > 0 ? clusters : undefined,
    admission,
    maxDeletions,
  };
}

async function objectsFor(plugin: PluginInput, options: InstallOptions, note: Note): Promise<object[]> {
  const { source, configMap } = sourceFor(plugin, note);
  const spec = { ...(await grantedSpec(plugin, options, note)), source };
  const { name, suspend, maxDeletions, serviceAccount } = spec;
  const written = { ...(parseJson(encodeSpec(spec)) as JsonObject), maxDeletions, suspend };
  checkSpec(name, written);
  if (serviceAccount.namespace === "default") {
    note(`whoever can run Pods in "default" can act as "${name}"; --service-account NS/NAME puts it elsewhere`);
  }
  return [
    ...(await rbacObjects({ ...plugin, spec }, options, note)),
    ...(configMap ? [configMap] : []),
    // Last, so that all it needs is there when the host sees it.
    { apiVersion: PLUGINS.apiVersion, kind: PLUGINS.kind, metadata: { name }, spec: written },
  ];
}

export async function installationOf(file: string, given: InstallOptions): Promise<Printed> {
  // A cluster without a host needs only its connection's rights.
  if (given.cluster) return rbacFor(file, given);
  const options = { ...given, hostAccount: given.hostAccount ?? CHART_ACCOUNT, chart: !given.hostAccount };
  const notes = new Set<string>();
  const objects = [];
  for (const plugin of await pluginsIn(file, options)) {
    const note = (text: string): void => void notes.add(text);
    objects.push(...(await naming(file, () => objectsFor(plugin, options, note))));
  }
  if (objects.length === 0) throw new InputError(`${file} holds no Plugin document`);
  return { yaml: toYamlStream(objects), notes: [...notes] };
}
