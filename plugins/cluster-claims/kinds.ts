// Written by `reconcilium generate`. Do not edit.
import { Json, list, ListOf, Query, Resource, View } from "reconcilium/sdk";

export class ManagedCluster extends Resource {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  static make(name: string, namespace: string = ""): ManagedCluster {
    const object = Resource.create("cluster.open-cluster-management.io/v1", "ManagedCluster", name, namespace);
    return object.as<ManagedCluster>();
  }

  static list(): Query {
    return list("cluster.open-cluster-management.io/v1", "ManagedCluster");
  }

  get spec(): ManagedClusterSpec {
    return new ManagedClusterSpec(this.get("spec"));
  }

  set spec(value: ManagedClusterSpec) {
    this.set("spec", value);
  }

  get status(): ManagedClusterStatus {
    return new ManagedClusterStatus(this.get("status"));
  }

  set status(value: ManagedClusterStatus) {
    this.set("status", value);
  }
}

export class ManagedClusterSpec extends View {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  get hubAcceptsClient(): bool {
    return this.get("hubAcceptsClient").asBool();
  }

  set hubAcceptsClient(value: bool) {
    this.set("hubAcceptsClient", value);
  }
}

export class ManagedClusterStatus extends View {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  get version(): ManagedClusterStatusVersion {
    return new ManagedClusterStatusVersion(this.get("version"));
  }

  set version(value: ManagedClusterStatusVersion) {
    this.set("version", value);
  }

  get clusterClaims(): ListOf<ManagedClusterStatusClusterClaim> {
    return new ListOf<ManagedClusterStatusClusterClaim>(this.get("clusterClaims"));
  }

  set clusterClaims(value: ListOf<ManagedClusterStatusClusterClaim>) {
    this.set("clusterClaims", value);
  }

  get conditions(): ListOf<ManagedClusterStatusCondition> {
    return new ListOf<ManagedClusterStatusCondition>(this.get("conditions"));
  }

  set conditions(value: ListOf<ManagedClusterStatusCondition>) {
    this.set("conditions", value);
  }
}

export class ManagedClusterStatusVersion extends View {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  get kubernetes(): string {
    return this.get("kubernetes").asString();
  }

  set kubernetes(value: string) {
    this.set("kubernetes", value);
  }
}

export class ManagedClusterStatusClusterClaim extends View {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  get name(): string {
    return this.get("name").asString();
  }

  set name(value: string) {
    this.set("name", value);
  }

  get value(): string {
    return this.get("value").asString();
  }

  set value(value: string) {
    this.set("value", value);
  }
}

export class ManagedClusterStatusCondition extends View {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  get type(): string {
    return this.get("type").asString();
  }

  set type(value: string) {
    this.set("type", value);
  }

  get status(): string {
    return this.get("status").asString();
  }

  set status(value: string) {
    this.set("status", value);
  }

  get reason(): string {
    return this.get("reason").asString();
  }

  set reason(value: string) {
    this.set("reason", value);
  }

  get message(): string {
    return this.get("message").asString();
  }

  set message(value: string) {
    this.set("message", value);
  }

  get observedGeneration(): i64 {
    return this.get("observedGeneration").asInt();
  }

  set observedGeneration(value: i64) {
    this.set("observedGeneration", value);
  }

  get lastTransitionTime(): string {
    return this.get("lastTransitionTime").asString();
  }

  set lastTransitionTime(value: string) {
    this.set("lastTransitionTime", value);
  }
}

export class ClusterClaim extends Resource {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  static make(name: string, namespace: string = ""): ClusterClaim {
    const object = Resource.create("cluster.open-cluster-management.io/v1alpha1", "ClusterClaim", name, namespace);
    return object.as<ClusterClaim>();
  }

  static list(): Query {
    return list("cluster.open-cluster-management.io/v1alpha1", "ClusterClaim");
  }

  get spec(): ClusterClaimSpec {
    return new ClusterClaimSpec(this.get("spec"));
  }

  set spec(value: ClusterClaimSpec) {
    this.set("spec", value);
  }
}

export class ClusterClaimSpec extends View {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  get value(): string {
    return this.get("value").asString();
  }

  set value(value: string) {
    this.set("value", value);
  }
}

export class ClusterProperty extends Resource {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  static make(name: string, namespace: string = ""): ClusterProperty {
    const object = Resource.create("about.k8s.io/v1alpha1", "ClusterProperty", name, namespace);
    return object.as<ClusterProperty>();
  }

  static list(): Query {
    return list("about.k8s.io/v1alpha1", "ClusterProperty");
  }

  get spec(): ClusterPropertySpec {
    return new ClusterPropertySpec(this.get("spec"));
  }

  set spec(value: ClusterPropertySpec) {
    this.set("spec", value);
  }
}

export class ClusterPropertySpec extends View {
  constructor(json: Json = Json.object()) {
    super(json);
  }

  get value(): string {
    return this.get("value").asString();
  }

  set value(value: string) {
    this.set("value", value);
  }
}
