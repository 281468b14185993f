import { backoffMs } from "../../base/backoff.js";
import type { Cancel, Clock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { member } from "../../base/json.js";
import type { Logger } from "../../base/log.js";
import type { Cluster } from "../../kube/cluster.js";
import { type Dependencies, Dependency } from "../cache/dependencies.js";
import type { EngineReport } from "../model/observer.js";
import type { ServiceAccount } from "../model/plugin.js";
import { type Access, groupsOf, userOf } from "./accounts.js";
import { RbacWatch } from "./rbac-watch.js";

export type ReviewResult = { state: "allowed" | "denied" } | { state: "failed"; message: string };
export type ReviewStatus = ReviewResult | { state: "pending"; answered: Promise<void> };

// Other authorizers than RBAC cannot be watched, so every answer expires.
const EXPIRY_MS = 5 * 60_000;
const EXPIRY_WITHOUT_WATCH_MS = 30_000;
// The server's authorizer learns of an RBAC change from a watch of its own, which can be behind ours.
const AUTHORIZER_LAG_MS = 1_000;
const RETRY_BACKOFF = { firstMs: 250, longestMs: 5_000 };
const REVIEWS_BEFORE_CLUSTER = 3;
const REVIEWS = { apiVersion: "authorization.k8s.io/v1", plural: "subjectaccessreviews" };

/** Kept for as long as a current read or plan depends on it. Without `access`, it stands for any permission at all. */
class Review extends Dependency {
  status: ReviewStatus = { state: "denied" };
  asking = false;
  /** RBAC changed while the question was out. */
  outdated = false;
  failures = 0;
  cancelTimer: Cancel | undefined;

  constructor(
    readonly account: ServiceAccount,
    readonly access: Access | undefined,
    unused: () => void,
  ) {
    super(unused);
  }
}

const actionOf = (account: ServiceAccount, access: Access | undefined): string =>
  [userOf(account), access?.verb, access?.resource.apiVersion, access?.resource.plural, access?.subresource].join(" ");

/** One cluster's cache of SubjectAccessReviews. A changed answer enqueues those who depend on it. */
export class AccessReviews {
  /** By account and action, then by namespace and name. */
  private readonly reviews = new Map<string, Map<string, Review>>();
  private rbac: RbacWatch | undefined;
  private hits = 0;
  private misses = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /**
   * A wide permission answers for all within it. So a name is asked about only if its namespace is denied; and once the
   * account needs the same in several namespaces, a further namespace only if the cluster is.
   */
  check(account: ServiceAccount, access: Access, dependencies: Dependencies): ReviewStatus {
    const ask = (asked: Access): ReviewStatus => this.review(account, asked, dependencies).status;
    if (access.namespace && this.asksClusterFirst(account, access)) {
      const everywhere = ask({ ...access, namespace: undefined, name: undefined });
      if (everywhere.state === "allowed" || everywhere.state === "pending") return everywhere;
    }
    const wide = ask(access.name ? { ...access, name: undefined } : access);
    return wide.state === "denied" && access.name ? ask(access) : wide;
  }

  async answer(account: ServiceAccount, access: Access, dependencies: Dependencies): Promise<ReviewResult> {
    for (;;) {
      const status = this.check(account, access, dependencies);
      if (status.state !== "pending") return status;
      await status.answered;
    }
  }

  /** Enqueues the reader at any RBAC change that touches the account: for denials that no review can predict. */
  trackRbacChanges(account: ServiceAccount, dependencies: Dependencies): void {
    this.review(account, undefined, dependencies);
  }

  async catchUp(): Promise<void> {
    await this.rbac?.catchUp();
  }

  report(): EngineReport["reviews"] {
    const entries = [...this.reviews.values()].reduce((sum, { size }) => sum + size, 0);
    return { entries, hits: this.hits, misses: this.misses };
  }

  close(): void {
    this.rbac?.close();
    this.rbac = undefined;
  }

  private asksClusterFirst(account: ServiceAccount, access: Access): boolean {
    const places = this.reviews.get(actionOf(account, access));
    if (!places || places.has(`${access.namespace}/`)) return false;
    return places.has("/") || places.size >= REVIEWS_BEFORE_CLUSTER;
  }

  private review(account: ServiceAccount, access: Access | undefined, dependencies: Dependencies): Review {
    const { reviews } = this;
    const action = actionOf(account, access);
    const place = `${access?.namespace ?? ""}/${access?.name ?? ""}`;
    const known = reviews.get(action)?.get(place);
    if (known) {
      if (access) this.hits++;
      return dependencies.track(known);
    }
    const places = reviews.get(action) ?? new Map<string, Review>();
    const review: Review = new Review(account, access, () => {
      review.cancelTimer?.();
      places.delete(place);
      if (places.size === 0) reviews.delete(action);
      if (reviews.size === 0) this.close();
    });
    reviews.set(action, places.set(place, dependencies.track(review)));
    const rbac = (this.rbac ??= new RbacWatch(this.cluster, this.log, (who, where) => this.refresh(who, where)));
    if (access) {
      this.misses++;
      // Asking only once RBAC is watched leaves no gap in which a change could be missed.
      review.status = { state: "pending", answered: rbac.started(this.clock).then(() => this.ask(review)) };
    }
    return review;
  }

  private refresh(principals?: string[], namespace?: string): void {
    for (const places of this.reviews.values()) {
      const { account } = places.values().next().value!;
      if (principals && ![userOf(account), ...groupsOf(account)].some((it) => principals.includes(it))) continue;
      for (const review of [...places.values()]) {
        if (namespace && review.access && review.access.namespace !== namespace) continue;
        if (review.asking) review.outdated = true;
        else if (review.status.state !== "pending") void this.ask(review, AUTHORIZER_LAG_MS);
      }
    }
  }

  private async ask(review: Review, againInMs?: number): Promise<void> {
    review.cancelTimer?.();
    const before = review.status;
    if (review.access) {
      review.asking = true;
      review.status = await this.send(review.account, review.access);
      review.asking = false;
    }
    if (review.readers.size === 0) return;
    // Those who found it pending wait on `answered`.
    const changed = before.state !== "pending" && before.state !== review.status.state;
    if (changed || !review.access) review.notify({ type: "rights" });
    if (review.outdated) {
      review.outdated = false;
      return void this.ask(review, AUTHORIZER_LAG_MS);
    }
    review.failures = review.status.state === "failed" ? review.failures + 1 : 0;
    const expiryMs = this.rbac?.complete ? EXPIRY_MS : EXPIRY_WITHOUT_WATCH_MS;
    const delayMs = review.failures ? backoffMs(RETRY_BACKOFF, review.failures) : (againInMs ?? expiryMs);
    if (review.readers.size > 0) review.cancelTimer = this.clock.after(delayMs, () => void this.ask(review));
  }

  private async send(account: ServiceAccount, { resource, ...rest }: Access): Promise<ReviewResult> {
    const resourceAttributes = { ...rest, group: resource.group, version: resource.version, resource: resource.plural };
    const spec = { user: userOf(account), groups: groupsOf(account), resourceAttributes };
    const body = { apiVersion: REVIEWS.apiVersion, kind: "SubjectAccessReview", spec };
    try {
      const request = { resource: REVIEWS, body, isRead: true, flow: "/reviews" };
      const { status } = await this.cluster.request({ method: "POST", ...request });
      return { state: member(status, "allowed") === true ? "allowed" : "denied" };
    } catch (error) {
      return { state: "failed", message: `an access review failed: ${messageOf(error)}` };
    }
  }
}
