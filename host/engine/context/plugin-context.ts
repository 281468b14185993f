import { setMaxListeners } from "node:events";
import type { Clock } from "../../base/clock.js";
import { stringifyJson } from "../../base/json.js";
import type { Logger } from "../../base/log.js";
import type { Schema } from "../../kube/kinds.js";
import type { Resource } from "../../kube/objects.js";
import type { ClusterRequest } from "../../kube/request.js";
import { accountOn, denial, RBAC_HINT, userOn } from "../auth/accounts.js";
import type { Dependencies } from "../cache/dependencies.js";
import { type ChildHandler, PluginInformers } from "../cache/plugin-informers.js";
import type { NotSynced } from "../cache/tracked-informer.js";
import { Endpoints } from "../endpoints/endpoints.js";
import type { OwnerKey } from "../gate/hold-record.js";
import type { Holds } from "../gate/holds.js";
import { DeletionLimit } from "../gate/limit.js";
import type { Comparison } from "../gate/owner-record.js";
import type { ObjectRef } from "../model/abi.js";
import type { PluginDefinition, Scope, ServiceAccount } from "../model/plugin.js";
import { describe, type KindRef } from "../model/scopes.js";
import { Gauges } from "../report/gauges.js";
import { PluginLog } from "../report/plugin-log.js";
import { Inventory } from "../state/inventory.js";
import { RequestRecord } from "../state/request-record.js";
import type { EngineContext } from "./engine-context.js";

/** What all calls of one version of one plugin share. Its informers start at once, and run until `close`. */
export class PluginContext {
  readonly name: string;
  readonly account: ServiceAccount | undefined;
  readonly clock: Clock;
  readonly cluster: EngineContext["cluster"];
  readonly finalizersOn: EngineContext["finalizersOn"];
  readonly configText: string;
  readonly informers: PluginInformers;
  readonly inventory: Inventory;
  readonly holds: Holds;
  readonly limit: DeletionLimit;
  readonly endpoints: Endpoints;
  /** Absent where the manifest allows no method but GET. */
  readonly requestRecord: RequestRecord | undefined;
  readonly log: Logger;
  /** For the lines that the module itself logs. */
  readonly pluginLog: PluginLog;
  readonly gauges = new Gauges();
  /** Aborts when this version is told to stop. */
  readonly stopping = new AbortController();
  /** The version before, while some object is yet to be compared with it. */
  previous?: {
    revision: string;
    compare(owner: OwnerKey): Promise<Comparison | undefined>;
    rest(): boolean;
    close(): void;
  };
  /** In a rehearsal: what a CRD that is yet to be applied would make of this kind. */
  comingSchemaOf?: (kind: KindRef) => Schema | undefined;
  private readonly doubtsLogged = new Set<string>();

  constructor(
    readonly engine: EngineContext,
    readonly definition: PluginDefinition,
    childHandler?: ChildHandler,
  ) {
    [this.name, this.account] = [definition.name, definition.serviceAccount];
    // Every call that waits for a key listens.
    setMaxListeners(0, this.stopping.signal);
    ({ clock: this.clock, cluster: this.cluster, finalizersOn: this.finalizersOn } = engine);
    this.configText = stringifyJson(definition.config);
    this.informers = new PluginInformers(definition, (cluster) => engine.cluster(cluster).cache, childHandler);
    this.inventory = new Inventory(definition.name, engine.inventories);
    this.holds = engine.holds(this.name);
    this.limit = new DeletionLimit(this.inventory, engine.clock);
    this.endpoints = new Endpoints(definition, {
      home: engine.cluster().api,
      cache: engine.cluster().cache,
      checkRead: (resource, scope, dependencies) => this.checkRead(resource, scope, dependencies),
      problemChanged: () => childHandler?.stateChanged(),
      clock: engine.clock,
      transport: engine.http,
      stopping: this.stopping.signal,
      exchanged: (trace) => engine.notify((observer) => observer.exchange?.(trace)),
    });
    if (definition.endpoints?.some(({ methods }) => methods.some((method) => method !== "GET")))
      this.requestRecord = new RequestRecord(this.name, engine.inventories, engine.clock);
    this.log = engine.log.with({ plugin: definition.name });
    this.pluginLog = new PluginLog(engine.clock);
  }

  accountOn(cluster: string | undefined): ServiceAccount | undefined {
    return accountOn(cluster, this.account);
  }

  /** What makes a request to this cluster the plugin's. */
  senderOn(cluster: string | undefined): Pick<ClusterRequest, "impersonate" | "flow"> {
    return { impersonate: userOn(cluster, this.account), flow: this.name };
  }

  /**
   * Why the plugin may not read this from a cache, if so. Caches are filled with the host's permissions, so the account's
   * own must be reviewed. The reader is enqueued when the answer changes, and by default when it comes.
   */
  checkRead(
    resource: Resource,
    { cluster, namespace, name }: Pick<Scope, "cluster" | "namespace" | "name">,
    dependencies: Dependencies,
    asked = (answered: Promise<void>): void =>
      void answered.then(() => dependencies.reader.enqueue({ type: "rights" })),
  ): NotSynced | undefined {
    const account = this.accountOn(cluster);
    if (!account) return undefined;
    const access = {
      verb: name ? "get" : "list",
      resource,
      namespace: resource.namespaced ? namespace : undefined,
      name,
    };
    const review = this.cluster(cluster).reviews.check(account, access, dependencies);
    if (review.state === "allowed") return undefined;
    if (review.state === "failed") return { reason: "Unavailable", message: review.message };
    if (review.state !== "pending") return { reason: "Forbidden", message: `${denial(account, access)}; ${RBAC_HINT}` };
    asked(review.answered);
    return { message: `asking whether it may ${access.verb} ${resource.plural}` };
  }

  /** Logs a child that is left as it is. A restore can leave thousands, so each cause is a warning only once. */
  noteOrphan(child: ObjectRef, cause: string): void {
    const level = this.doubtsLogged.has(cause) ? "debug" : "warn";
    this.doubtsLogged.add(cause);
    this.log[level](`${describe(child)} is left as an orphan, and others may be: ${cause}`, {
      hint: `reconcilium children ${this.name} --orphaned`,
    });
  }

  close(): void {
    this.informers.close();
    this.endpoints.close();
  }
}
