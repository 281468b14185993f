import { config, Json, Resource } from "reconcilium/sdk";
import { Variant } from "./variants";

export const WORK_API = "work.karmada.io/v1alpha1";
export const PERMANENT_ID = "work.karmada.io/permanent-id";

const WORK_NAME = "work.karmada.io/name";
const WORK_NAMESPACE = "work.karmada.io/namespace";
const MANAGED_LABELS = "resourcetemplate.karmada.io/managed-labels";
const MANAGED_ANNOTATIONS = "resourcetemplate.karmada.io/managed-annotations";

/** What belongs to the source's life on the control plane, and means nothing in a member cluster. */
const PRUNED_METADATA = [
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "generation",
  "managedFields",
  "resourceVersion",
  "selfLink",
  "uid",
  "ownerReferences",
  "finalizers",
];

export class Work extends Resource {
  constructor(name: string, namespace: string) {
    super(Resource.create(WORK_API, "Work", name, namespace).json);
    this.metadata.get("finalizers").push("karmada.io/execution-controller");
  }

  /** Makes the variant the workload, marked and pruned. */
  carry(variant: Variant, sourceUid: string, permanentId: Json): void {
    if (variant.record != "") this.annotations.set("policy.karmada.io/applied-cluster-overrides", variant.record);
    const manifest = variant.manifest.copy();
    const metadata = manifest.remove("status").get("metadata");
    for (let i = 0; i < PRUNED_METADATA.length; i++) metadata.remove(PRUNED_METADATA[i]);

    const labels = metadata.get("labels").set("karmada.io/managed", "true");
    if (permanentId.exists) labels.set(PERMANENT_ID, permanentId);
    if (config().get("legacyLabels").asBool()) labels.set(WORK_NAME, this.name).set(WORK_NAMESPACE, this.namespace);

    const annotations = metadata
      .get("annotations")
      .set("resourcetemplate.karmada.io/uid", sourceUid)
      .set(WORK_NAME, this.name)
      .set(WORK_NAMESPACE, this.namespace)
      .set(MANAGED_LABELS, labels.keys().sort().join(","))
      .set(MANAGED_ANNOTATIONS, "");
    // The list names itself, hence the empty value first.
    annotations.set(MANAGED_ANNOTATIONS, annotations.keys().sort().join(","));
    this.get("spec").get("workload").get("manifests").push(manifest);
  }
}
