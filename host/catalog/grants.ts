// What a module asks for and only the operator can give: connections and admission. Endpoints have their own file.
import { anyMap, oneOf, type Place, record, refine, type Shape } from "../base/shape.js";
import type { AdmissionHook, AdmissionSettings, PluginDefinition, Scope } from "../engine/model/plugin.js";
import { type LabelSelector, parseLabelSelector } from "../kube/selectors.js";
import { LoadError } from "./load-error.js";

/** A Plugin's `spec.admission`. */
export const admissionSettings: Shape<Partial<AdmissionSettings>> = record(
  {},
  {
    mode: oneOf("Enforce", "Warn"),
    failurePolicy: oneOf("Fail", "Ignore"),
    namespaceSelector: refine(anyMap, (selector: LabelSelector) => (parseLabelSelector(selector), selector)),
  },
);

export function checkClustersGranted(scopes: Scope[], clusters: string[], place: Place): void {
  const missing = scopes.find(({ cluster }) => cluster !== undefined && !clusters.includes(cluster));
  if (!missing) return;
  const problem = `the module uses cluster "${missing.cluster}"; list it here to let the plugin use that connection`;
  throw new LoadError("ClusterNotGranted", place.describe(problem));
}

export function grantedAdmission(
  hooks: AdmissionHook[],
  settings: Partial<AdmissionSettings> | undefined,
  place: Place,
): PluginDefinition["admission"] {
  if (settings) return { mode: "Enforce", failurePolicy: "Fail", ...settings, hooks };
  const kinds = [...new Set(hooks.map((hook) => hook.for.kind))].join(", ");
  const problem = `the module has admission hooks for ${kinds}; allow them with {mode: Enforce}, or try them with {mode: Warn}`;
  throw new LoadError("AdmissionNotGranted", place.describe(problem));
}
