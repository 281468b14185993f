import { matchesGlob, Resource } from "reconcilium/sdk";

const OPT_OUT = "namespace.karmada.io/skip-auto-propagation";

export function isSkipped(namespace: Resource, globs: string[]): bool {
  const name = namespace.name;
  if (name == "default" || name == "karmada-system" || name == "karmada-cluster") return true;
  if (name.startsWith("karmada-es-")) return true;
  for (let i = 0; i < globs.length; i++) if (matchesGlob(globs[i], name)) return true;
  return namespace.terminating || namespace.label(OPT_OUT).toLowerCase() == "true";
}
