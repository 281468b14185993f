import { asDryRun, type ClusterRequest } from "../../kube/request.js";
import { CachedObject } from "../cache/cached-object.js";
import type { ClusterContext } from "../context/cluster-context.js";
import type { Intent, Subject, Write } from "../diff/change-set.js";
import type { Remedy } from "./recovery/remedy.js";
import { type Sender, Writer, type WriteReply } from "./writer.js";

/** The server validates and defaults each write, and stores none. Neither do the caches. */
export class DryRunWriter extends Writer {
  private readonly deleted = new Set<string>();

  constructor(plugin: Sender) {
    super(plugin, { depth: 0, beforeSend() {}, tracesObjects: true });
  }

  override async send(...[intent, live, write, options]: Parameters<Writer["send"]>): Promise<WriteReply> {
    // The object that it replaces is still in the way.
    if (write.action === "create" && this.deleted.has(intent.identity)) return { live: undefined };
    const reply = await super.send(intent, live, write, options);
    if (write.type !== "delete" || reply.error || reply.wasStale) return reply;
    this.deleted.add(intent.identity);
    return { live: undefined };
  }

  protected override request({ api }: ClusterContext, request: ClusterRequest): Promise<string> {
    return api.requestText(asDryRun(request));
  }

  protected override observe({ ref }: Subject, { type }: Write, text: string): CachedObject | undefined {
    return type === "delete" ? undefined : new CachedObject(this.plugin.cluster(ref.cluster).api.parse(text));
  }

  /** A write that clears the way would not last until the retry. */
  protected override applyRemedy(
    intent: Intent,
    live: CachedObject | undefined,
    remedy: Remedy,
    remedies: number,
  ): Promise<CachedObject | undefined> {
    return remedy.inOne ? this.write(intent, live, remedy.inOne) : super.applyRemedy(intent, live, remedy, remedies);
  }
}
