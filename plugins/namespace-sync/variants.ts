import { Json } from "reconcilium/sdk";
import { Member } from "./affinity";
import { applyOverriders } from "./overriders";
import { appliedOverrides } from "./record";
import { Rule } from "./rules";

/** The Namespace after one list of rules. */
export class Variant {
  manifest: Json;
  /** The annotation that records the rules, or "" if there are none. */
  record: string = "";
  error: string = "";

  constructor(namespace: Json, rules: Rule[]) {
    this.manifest = namespace.copy();
    for (let i = 0; i < rules.length && this.error == ""; i++) {
      const result = applyOverriders(this.manifest, rules[i].overriders);
      if (result.ok) this.manifest = result.value;
      else this.error = `policy "${rules[i].policy}": ${result.error}`;
    }
    if (rules.length > 0) this.record = appliedOverrides(rules);
  }
}

/** Most clusters of a fleet match the same rules as many others, so each list of rules is applied only once. */
export class Variants {
  private known: Map<string, Variant> = new Map<string, Variant>();

  constructor(
    private namespace: Json,
    private rules: Rule[],
  ) {}

  on(cluster: Member): Variant {
    const matching: Rule[] = [];
    const indices: i32[] = [];
    for (let i = 0; i < this.rules.length; i++) {
      if (!this.rules[i].affinity.matches(cluster)) continue;
      matching.push(this.rules[i]);
      indices.push(i);
    }
    const key = indices.join();
    if (!this.known.has(key)) this.known.set(key, new Variant(this.namespace, matching));
    return this.known.get(key);
  }
}
