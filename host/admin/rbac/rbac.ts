// The least RBAC for the plugins in a file.
import { InputError } from "../../base/errors.js";
import { secretsOf, usesAccountToken } from "../../engine/model/http.js";
import { scopesOf, type ServiceAccount } from "../../engine/model/plugin.js";
import { coversObject } from "../../engine/model/scopes.js";
import { type PluginInput, type PluginOptions, pluginsIn } from "../plugins.js";
import { cautionsOf, hooksInWords, touches } from "../warnings.js";
import { toYamlStream } from "../yaml.js";
import {
  endpointPermissions,
  executorPermissions,
  impersonationPermission,
  sourcePermissions,
  watchPermissions,
  webhookServerPermissions,
} from "./host-permissions.js";
import { type KindSources, resolveKinds } from "./kinds.js";
import { type Needs, needsOn } from "./needs.js";
import {
  bindPermissions,
  credentialPermissions,
  type InfoOf,
  kindsOfHooks,
  type Permission,
  pluginPermissions,
} from "./permissions.js";
import { rolesFor } from "./roles.js";

export interface RbacOptions extends KindSources, PluginOptions {
  cluster?: string;
  executors?: boolean;
  /** Roles that the plugin may bind without holding their rights. */
  bind?: string[];
  /** The host is the chart's, which has what serving webhooks takes. */
  chart?: boolean;
}

export interface Printed {
  yaml: string;
  notes: string[];
}

/** The output usually goes straight to kubectl, unread. Each is a sentence that lacks its subject, the plugin. */
function notesOn(needs: Needs, infoOf: InfoOf, granted: Permission[], accounts: ServiceAccount[]): string[] {
  const notes = [...cautionsOf(needs, (scope) => infoOf(scope).namespaced), ...hooksInWords(needs)];
  const written = [...needs.owns, ...needs.patches];
  if (written.some((scope) => /^(\*|rbac\.)/.test(scope.apiVersion))) {
    const only = "Kubernetes lets it grant only rights that its account holds";
    notes.push(`may write RBAC objects, and ${only}, or roles that --bind names`);
  }
  if (granted.some(({ resource, name }) => resource === "signers" && !name)) {
    notes.push("gets its right for every signer; a fieldSelector on spec.signerName would narrow that");
  }
  for (const { namespace } of accounts) {
    if (!written.some((scope) => !scope.cluster && scope.namespace === namespace && touches(scope, "/ConfigMap")))
      continue;
    notes.push(
      `can write ConfigMaps in "${namespace}", where modules may be kept, and so choose what their plugins run`,
    );
  }
  return notes;
}

function bindsFor(
  { spec }: PluginInput,
  needs: Needs,
  { bind = [] }: RbacOptions,
  note: (text: string) => void,
): Permission[] {
  return bind.flatMap((role) => {
    const granted = bindPermissions(role, needs);
    const places = [...new Set(granted.map(({ namespace }) => (namespace ? `namespace "${namespace}"` : "")))];
    const where = places.includes("") ? "every namespace" : places.join(" and ");
    if (granted.length === 0)
      note(`"${spec.name}" writes no binding that could name ${role}, so --bind gives it nothing`);
    else note(`"${spec.name}" may give the rights of ${role} to anyone, itself included, in ${where}`);
    return granted;
  });
}

/** The plugin's account, with the roles and bindings of that account and of the host. */
export async function rbacObjects(
  plugin: PluginInput,
  options: RbacOptions,
  note: (text: string) => void,
): Promise<object[]> {
  const { spec, manifest } = plugin;
  const { cluster, hostAccount } = options;
  const needs = await needsOn(plugin, cluster);
  const [used, hooked] = [scopesOf(needs), kindsOfHooks(needs)];
  if (cluster && used.length === 0) return [];
  const infoOf = await resolveKinds([...used, ...hooked], manifest.crds ?? [], options, note);
  const account = spec.serviceAccount;
  const endpoints = (needs.endpoints ?? []).flatMap(({ name }) => spec.endpoints?.[name] ?? []);
  let own = [
    ...pluginPermissions(needs, infoOf),
    ...credentialPermissions(endpoints),
    ...bindsFor(plugin, needs, options, note),
  ];
  // A Pod's status holds its address.
  if (endpoints.some(({ pods }) => pods)) own = own.filter(({ resource }) => resource !== "pods/status");
  const watches = watchPermissions(needs, infoOf);
  const checks = options.executors ? executorPermissions() : [];
  for (const text of notesOn(needs, infoOf, own, [account, hostAccount ?? account])) note(`"${spec.name}" ${text}`);
  const shown = [...needs.reconcilers.map((it) => it.for), ...needs.reads].filter((it) => touches(it, "/Secret"));
  for (const secret of endpoints.flatMap(secretsOf).filter((it) => shown.some((scope) => coversObject(scope, it))))
    note(`"${spec.name}" can itself read Secret ${secret.namespace}/${secret.name}, with its endpoint's credentials`);
  if (endpoints.some(usesAccountToken)) {
    note(`"${spec.name}" signs in outside the cluster as system:serviceaccount:${account.namespace}:${account.name}`);
  }
  const identity = { apiVersion: "v1", kind: "ServiceAccount", metadata: account };
  // On another cluster nobody is impersonated: one account both watches and writes.
  if (cluster)
    return [identity, ...rolesFor(`reconcilium:connection:${spec.name}`, account, [...own, ...watches, ...checks])];

  for (const other of new Set(scopesOf(manifest).flatMap((scope) => scope.cluster ?? []))) {
    note(`"${spec.name}" also uses cluster "${other}"; --cluster prints what it needs there`);
  }
  const objects = [identity, ...rolesFor(`reconcilium:plugin:${spec.name}`, account, own)];
  if (!hostAccount) return objects;
  const servesWebhooks = hooked.length > 0 && !options.chart;
  if (servesWebhooks) note("to serve webhooks, the host gets to patch every CRD");
  const forHost = [
    ...watches,
    impersonationPermission(account),
    ...endpointPermissions(endpoints, account),
    ...sourcePermissions(spec, hostAccount.namespace),
    ...checks,
    ...(servesWebhooks ? webhookServerPermissions(hostAccount.namespace) : []),
  ];
  return [...objects, ...rolesFor(`reconcilium:host:${spec.name}`, hostAccount, forHost)];
}

export async function rbacFor(file: string, options: RbacOptions): Promise<Printed> {
  const notes = new Set<string>();
  const objects = [];
  for (const plugin of await pluginsIn(file, options)) {
    objects.push(...(await rbacObjects(plugin, options, (note) => void notes.add(note))));
  }
  if (objects.length === 0)
    throw new InputError(`nothing in ${file} uses ${options.cluster ? `cluster "${options.cluster}"` : "a cluster"}`);
  if (!options.hostAccount && !options.cluster)
    notes.add("the host needs rights for a plugin too; --host-account adds them");
  return { yaml: toYamlStream(objects), notes: [...notes] };
}
