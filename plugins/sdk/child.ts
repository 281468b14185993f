import { Json } from "./json/value";
import { setUnlessEmpty } from "./resource";

/** How one child is treated. */
export class Child {
  constructor(/** Its entry in the plan, as the host will get it. */ readonly json: Json) {}

  /** "" is home. */
  inCluster(cluster: string): Child {
    setUnlessEmpty(this.json, "cluster", cluster);
    return this;
  }

  /** Makes it one child in each of these namespaces, in place of its own. Its content is in the plan only once. */
  inNamespaces(namespaces: string[]): Child {
    this.json.set("namespaces", namespaces);
    return this;
  }

  /** Once it exists, its content is left alone. */
  createOnly(on: bool = true): Child {
    this.json.set("createOnly", on);
    return this;
  }

  /** These fields, such as ".spec.replicas", are set at creation, and afterwards neither enforced nor removed. */
  createOnlyPaths(paths: string[]): Child {
    for (let i = 0; i < paths.length; i++) this.json.get("createOnlyPaths").push(paths[i]);
    return this;
  }

  /** A change that cannot be made in place, as to a Job's template, deletes it and creates it again. */
  recreate(on: bool = true): Child {
    this.json.set("recreate", on);
    return this;
  }

  /** The host fills this key of a Secret once, at random from `characters`: by default, letters and digits. */
  generate(key: string, length: i32 = 24, characters: string = ""): Child {
    const rule = Json.object().set("length", length);
    setUnlessEmpty(rule, "characters", characters);
    this.json.get("generate").set(key, rule);
    return this;
  }

  /** Contested fields are taken by default. With `false`, the conflict is reported instead. */
  force(on: bool): Child {
    this.json.set("force", on);
    return this;
  }

  /** Takes over an existing object that has no other owner. */
  adopt(on: bool = true): Child {
    this.json.set("adopt", on);
    return this;
  }

  /** Several objects may own it, if all say so. It goes with the last. */
  shared(on: bool = true): Child {
    this.json.set("shared", on);
    return this;
  }

  /** Whether it stays once it is no longer a child. Only Namespaces, CRDs, volumes and claims do by default. */
  orphanOnRemoval(on: bool = true): Child {
    this.json.set("onRemoval", on ? "orphan" : "delete");
    return this;
  }

  deleteOnRemoval(): Child {
    return this.orphanOnRemoval(false);
  }
}
