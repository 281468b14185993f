// Writes to objects that are not children.
import { Json } from "./json/value";
import { Resource, setUnlessEmpty } from "./resource";

export function referenceTo(target: Resource): Json {
  const reference = Json.object()
    .set("apiVersion", target.apiVersion)
    .set("kind", target.kind)
    .set("name", target.name);
  setUnlessEmpty(reference, "namespace", target.namespace);
  setUnlessEmpty(reference, "uid", target.uid);
  setUnlessEmpty(reference, "cluster", target.cluster);
  return reference;
}

/** How one patch is sent. */
export class Patch {
  constructor(
    /** Its entry in the plan, as the host will get it. */ readonly json: Json,
    private resourceVersion: string,
  ) {}

  /** By default, the cluster that the target was read from. */
  inCluster(cluster: string): Patch {
    setUnlessEmpty(this.json.get("target"), "cluster", cluster);
    return this;
  }

  /** Sends it to the status subresource. */
  toStatus(): Patch {
    return this.toSubresource("status");
  }

  /** Sends it to one of the `subresources` that the manifest's scope lists, such as "resize". */
  toSubresource(name: string): Patch {
    this.json.set("subresource", name);
    return this;
  }

  /** Only if the target is still as it was read. */
  ifUnchanged(): Patch {
    if (this.resourceVersion.length == 0) {
      throw new Error("ifUnchanged() needs a target that was read with its .metadata.resourceVersion");
    }
    this.json.get("target").set("resourceVersion", this.resourceVersion);
    return this;
  }
}

/** How one delete or eviction is sent. By default, the target's dependents are deleted in the background. */
export class Deletion {
  constructor(/** Its entry in the plan, as the host will get it. */ readonly json: Json) {}

  /** By default, the cluster that the target was read from. */
  inCluster(cluster: string): Deletion {
    setUnlessEmpty(this.json.get("target"), "cluster", cluster);
    return this;
  }

  /** The target stays until its dependents have gone. */
  foreground(): Deletion {
    this.json.set("propagation", "Foreground");
    return this;
  }

  orphanDependents(): Deletion {
    this.json.set("propagation", "Orphan");
    return this;
  }
}
