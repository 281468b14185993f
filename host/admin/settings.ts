// Lays the flags of `rbac` and `install` over a Plugin's spec.
import { parseDocuments, readDocument } from "../base/documents.js";
import { InputError } from "../base/errors.js";
import { isObject, type Json, type JsonObject, member, setMember } from "../base/json.js";
import { anyMap, check, didYouMean } from "../base/shape.js";
import { endpointSettings } from "../catalog/endpoint-grants.js";
import type { Manifest } from "../catalog/manifest.js";
import type { Written } from "../catalog/scopes.js";
import type { PluginSpec } from "../catalog/spec.js";
import { type Scope, scopesOf, type ServiceAccount } from "../engine/model/plugin.js";

export interface SettingFlags {
  name?: string;
  serviceAccount?: ServiceAccount;
  /** A file. */
  config?: string;
  /** Each is `KEY=VALUE`. */
  set?: string[];
  /** A file in the form of `spec.endpoints`. */
  endpoints?: string;
  /** Each is `NAME=URL`. */
  endpoint?: string[];
  /** Each is `NAME=NAMESPACE/SECRET`. */
  headersFrom?: string[];
  skipCrds?: boolean;
}

function split(pair: string, usage: string): [string, string] {
  const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!key) throw new InputError(usage);
  return [key, value];
}

/** Text stays text, so that `--set team=007` keeps its zeros. Only a setting of another type is read as YAML. */
function typedValue(manifest: Manifest, path: string[], text: string): Json {
  const schema = path.reduce<Json | undefined>((it, key) => member(member(it, "properties"), key), manifest.config);
  const types = [member(schema, "type") ?? "string"].flat();
  const scopes: Written<Scope>[] = [...scopesOf(manifest), ...(manifest.admission ?? []).map((hook) => hook.for)];
  const listsKinds = scopes.some(({ kinds }) => kinds === `\${${path.join(".")}}`);
  if (types.includes("string") && !listsKinds) return text;
  return parseDocuments(text, `--set ${path.join(".")}`)[0]?.value ?? text;
}

async function configOf(spec: PluginSpec, manifest: Manifest, flags: SettingFlags): Promise<JsonObject> {
  const config = structuredClone({ ...spec.config });
  const fromFile = flags.config ? check(await readDocument(flags.config), anyMap) : {};
  for (const [key, value] of Object.entries(fromFile)) setMember(config, key, value!);
  for (const pair of flags.set ?? []) {
    const [key, text] = split(pair, "--set takes KEY=VALUE");
    const isWhole = Object.hasOwn(config, key) || member(member(manifest.config, "properties"), key) !== undefined;
    const path = isWhole ? [key] : key.split(".");
    let holder = config;
    for (const step of path.slice(0, -1)) {
      if (!isObject(member(holder, step))) setMember(holder, step, {});
      holder = holder[step] as JsonObject;
    }
    setMember(holder, path.at(-1)!, typedValue(manifest, path, text));
  }
  return config;
}

async function endpointsOf(
  spec: PluginSpec,
  manifest: Manifest,
  flags: SettingFlags,
): Promise<PluginSpec["endpoints"]> {
  const endpoints = new Map(Object.entries(spec.endpoints ?? {}));
  const names = (manifest.endpoints ?? []).map(({ name }) => name);
  const update = (name: string, settings: object): void => {
    if (!names.includes(name)) throw new InputError(`the module has no endpoint "${name}"${didYouMean(name, names)}`);
    endpoints.set(name, { ...endpoints.get(name), ...settings });
  };
  const fromFile = flags.endpoints ? check(await readDocument(flags.endpoints), endpointSettings) : {};
  for (const [name, settings] of Object.entries(fromFile)) {
    endpoints.delete(name);
    update(name, settings);
  }
  for (const pair of flags.endpoint ?? []) {
    const [name, url] = split(pair, "--endpoint takes NAME=URL");
    update(name, { url });
  }
  for (const pair of flags.headersFrom ?? []) {
    const [, endpoint, namespace, name] = /^([^=]+)=([^/]+)\/([^/]+)$/.exec(pair) ?? [];
    if (!endpoint) throw new InputError("--headers-from takes NAME=NAMESPACE/SECRET");
    update(endpoint, { headersFrom: { namespace, name } });
  }
  return endpoints.size > 0 ? Object.fromEntries(endpoints) : undefined;
}

/** Throws where an endpoint of the module has no address. */
export function requireAddresses({ endpoints: wanted = [] }: Manifest, endpoints: PluginSpec["endpoints"] = {}): void {
  for (const { name } of wanted) {
    const { url, urlFrom, pods } = endpoints[name] ?? {};
    if (url || urlFrom || pods) continue;
    const flags = `--endpoint ${name}=URL, or with --endpoints FILE`;
    throw new InputError(`it calls the outside service "${name}"; say where that is, with ${flags}`);
  }
}

/** Nothing is checked for being complete: `rbac` needs only the settings that rights depend on. */
export async function withSettings(
  spec: PluginSpec,
  manifest: Manifest,
  flags: SettingFlags,
): Promise<PluginSpec & { serviceAccount: ServiceAccount }> {
  const name = flags.name ?? (spec.name || manifest.name);
  const config = await configOf(spec, manifest, flags);
  const account = flags.serviceAccount ?? spec.serviceAccount;
  if (!account && name === "default") {
    throw new InputError("the account default/default is that of every Pod there; --service-account names another");
  }
  return {
    ...spec,
    name,
    serviceAccount: account ?? { namespace: "default", name },
    config: Object.keys(config).length > 0 ? config : undefined,
    endpoints: await endpointsOf(spec, manifest, flags),
    crds: flags.skipCrds ? "Skip" : spec.crds,
  };
}
