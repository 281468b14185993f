import type { Logger } from "../../base/log.js";
import { NAMESPACES } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";
import { AccessReviews } from "../auth/access-reviews.js";
import { ClusterCache } from "../cache/cluster-cache.js";
import { digest } from "../ownership/marks.js";
import { EventRecorder } from "../report/event-recorder.js";

/** All that the engine keeps for one cluster, shared by every plugin. */
export class ClusterContext {
  readonly name: string;
  readonly cache: ClusterCache;
  readonly reviews: AccessReviews;
  readonly events: EventRecorder;
  /** What tells this cluster from any other, once `identify` has learnt it. */
  identity: string | undefined;
  /** As a mark's `home` names it. */
  identityAsHome: string | undefined;

  constructor(
    readonly api: Cluster,
    log: Logger,
  ) {
    this.name = api.name;
    this.cache = new ClusterCache(api, log);
    this.reviews = new AccessReviews(api, api.clock, log);
    this.events = new EventRecorder(api, log);
  }

  get busy(): boolean {
    return this.api.busy || this.events.busy;
  }

  /** The identity is the UID of kube-system. Only a firm refusal falls back to the server's address. */
  async identify(): Promise<string> {
    if (this.identity !== undefined) return this.identity;
    try {
      const system = await this.api.request({ method: "GET", resource: NAMESPACES, name: "kube-system" });
      return (this.identity = this.identityAsHome = system.metadata.uid!);
    } catch (error) {
      if (!hasCode(error, 403, 404)) throw error;
      // Seen from inside, most clusters have the same address, but each has a CA of its own.
      this.identityAsHome = digest(`${this.api.server} ${this.api.authority}`);
      return (this.identity = this.api.server);
    }
  }

  async catchUp(): Promise<void> {
    await Promise.all([this.cache.catchUp(), this.reviews.catchUp()]);
  }

  close(): void {
    this.reviews.close();
    this.cache.close();
  }
}
