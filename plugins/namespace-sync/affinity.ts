import { Json, Resource, Selector } from "reconcilium/sdk";

/** What a rule can ask of a Cluster. */
export class Member {
  readonly name: string;
  readonly labels: Json;
  /** Provider and region, which are matched like labels. */
  readonly fields: Json = Json.object();
  readonly zones: string[];

  constructor(cluster: Resource) {
    const spec = cluster.get("spec");
    this.name = cluster.name;
    this.labels = cluster.labels;
    this.zones = spec.get("zones").asStrings();
    if (spec.get("provider").asString() != "") this.fields.set("provider", spec.get("provider"));
    if (spec.get("region").asString() != "") this.fields.set("region", spec.get("region"));
  }
}

/** A rule's `targetCluster`, read once for all clusters. Each part that is there must hold. */
export class Affinity {
  readonly isEmpty: bool;
  private excluded: string[];
  private names: string[];
  private labels: Selector;
  private fields: Selector;
  private zones: ZoneRequirement[];

  constructor(affinity: Json) {
    const labels = affinity.get("labelSelector");
    const expressions = affinity.get("fieldSelector").get("matchExpressions").items();
    const ofFields = expressions.filter((expression) => !expression.get("key").is("zone"));
    this.isEmpty = affinity.length == 0;
    this.excluded = affinity.get("exclude").asStrings();
    this.names = affinity.get("clusterNames").asStrings();
    this.labels = Selector.from(labels.isObject ? labels : Json.object()).value;
    this.fields = Selector.from(Json.object().set("matchExpressions", ofFields)).value;
    this.zones = expressions
      .filter((expression) => expression.get("key").is("zone"))
      .map<ZoneRequirement>((expression) => new ZoneRequirement(expression));
  }

  matches(cluster: Member): bool {
    if (this.excluded.includes(cluster.name)) return false;
    if (this.names.length > 0 && !this.names.includes(cluster.name)) return false;
    for (let i = 0; i < this.zones.length; i++) if (!this.zones[i].matches(cluster.zones)) return false;
    return this.labels.matches(cluster.labels) && this.fields.matches(cluster.fields);
  }
}

class ZoneRequirement {
  private operator: string;
  private values: string[];

  constructor(expression: Json) {
    this.operator = expression.get("operator").asString();
    this.values = expression.get("values").asStrings();
  }

  matches(zones: string[]): bool {
    if (this.operator == "Exists") return zones.length > 0;
    if (this.operator == "DoesNotExist") return zones.length == 0;
    let overlaps = false;
    for (let i = 0; i < zones.length; i++) if (this.values.includes(zones[i])) overlaps = true;
    return this.operator == (overlaps ? "In" : "NotIn");
  }
}
