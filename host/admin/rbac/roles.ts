// Permissions, as the fewest roles and rules that grant them.
import type { ServiceAccount } from "../../engine/model/plugin.js";
import type { Permission } from "./permissions.js";

const GROUP = "rbac.authorization.k8s.io";
const VERBS = ["get", "list", "watch", "create", "update", "patch", "delete", "impersonate", "approve", "sign", "bind"];

type Rule = { apiGroups: string[]; resources: string[]; resourceNames?: string[]; verbs: string[] };

function includes(wide: Permission, narrow: Permission): boolean {
  return (
    ["*", narrow.group].includes(wide.group) &&
    ["*", narrow.resource].includes(wide.resource) &&
    [undefined, narrow.namespace].includes(wide.namespace) &&
    [undefined, narrow.name].includes(wide.name)
  );
}

/** One permission for each target, with only the verbs that no wider permission grants. */
function least(permissions: Permission[]): Permission[] {
  const same = (a: Permission, b: Permission): boolean => includes(a, b) && includes(b, a);
  const targets = permissions.filter(
    (permission, index) => permissions.findIndex((other) => same(permission, other)) === index,
  );
  return targets.flatMap((target) => {
    const granting = (verb: string): Permission[] =>
      permissions.filter((permission) => permission.verbs.includes(verb) && includes(permission, target));
    const verbs = VERBS.filter(
      (verb) => granting(verb).length > 0 && granting(verb).every((permission) => same(permission, target)),
    );
    return verbs.length > 0 ? [{ ...target, verbs }] : [];
  });
}

function rulesOf(permissions: Permission[]): Rule[] {
  const rules = new Map<string, Rule>();
  for (const { group, resource, name, verbs } of permissions) {
    const key = JSON.stringify([group, name, verbs]);
    const rule = rules.get(key) ?? {
      apiGroups: [group],
      resources: [],
      resourceNames: name ? [name] : undefined,
      verbs,
    };
    rule.resources.push(resource);
    rules.set(key, rule);
  }
  return [...rules.values()];
}

/** A ClusterRole for what is needed everywhere and a Role for each namespace, each with its binding. */
export function rolesFor(name: string, account: ServiceAccount, permissions: Permission[]): object[] {
  const kept = least(permissions);
  return [...new Set(kept.map((permission) => permission.namespace))].flatMap((namespace) => {
    const kind = namespace ? "Role" : "ClusterRole";
    const head = (kind: string): object => ({ apiVersion: `${GROUP}/v1`, kind, metadata: { name, namespace } });
    return [
      { ...head(kind), rules: rulesOf(kept.filter((permission) => permission.namespace === namespace)) },
      {
        ...head(`${kind}Binding`),
        roleRef: { apiGroup: GROUP, kind, name },
        subjects: [{ kind: "ServiceAccount", ...account }],
      },
    ];
  });
}
