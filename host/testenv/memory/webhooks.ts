// Admission and conversion webhooks, as the in-memory server calls them.
import type { Kind } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import type { ApiRequest, ApiResponse } from "../../kube/transport.js";
import { defaulted } from "./bodies.js";
import type { Target } from "./target.js";
import type { Versions } from "./storage.js";
import { writesStatus } from "./subresources.js";

export interface Review {
  operation: "CREATE" | "UPDATE" | "DELETE";
  object: KubeObject | null;
  oldObject: KubeObject | null;
  userInfo: { username: string; groups: string[] };
  dryRun: boolean;
}

/** Each refuses a write by rejecting with a StatusError. */
export interface WebhookHandler {
  /** Asks every hook of this type, and gives the object as they leave it. */
  admit(type: "mutate" | "validate", review: Review, warn: (text: string) => void): Promise<KubeObject | null>;
  converts(kind: Kind): boolean;
  convert(object: KubeObject, apiVersion: string): Promise<KubeObject>;
}

/** Interrupts a write that needs a webhook's answer. */
class Unanswered {
  constructor(readonly answered: Promise<unknown>) {}
}

function userOf({ impersonate, impersonateGroups = [] }: ApiRequest): Review["userInfo"] {
  const groups = impersonate ? impersonateGroups : ["system:masters"];
  return { username: impersonate ?? "admin", groups: [...new Set([...groups, "system:authenticated"])] };
}

/**
 * The webhook calls of one request.
 *
 * A write is synchronous and a webhook is not. So a write stops where it needs an answer, and starts again once that
 * has come. An answer holds for one version of the object, so a write that another has overtaken asks again.
 */
export class WebhookCalls {
  private readonly answers = new Map<string, unknown>();
  private readonly warnings = new Set<string>();

  constructor(
    private readonly webhooks: WebhookHandler,
    private readonly request: ApiRequest,
    private readonly versionsOf: (kind: Kind) => Kind[],
  ) {}

  /** `write` must change nothing before its last call to this object. */
  async run(write: () => ApiResponse): Promise<ApiResponse> {
    for (;;) {
      try {
        return { ...write(), warnings: [...this.warnings].map((text) => `299 - ${JSON.stringify(text)}`) };
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error;
        await error.answered;
      }
    }
  }

  mutate(write: Target, live: KubeObject | undefined, object: KubeObject): KubeObject {
    return this.admit("mutate", write, live, defaulted(write.kind, object)) ?? object;
  }

  /** Without an object, the write is a delete. */
  validate(write: Target, live: KubeObject | undefined, object?: KubeObject): void {
    this.admit("validate", write, live, object);
  }

  /** The object in each version, where a webhook converts its kind. Reads are synchronous, so writes prepare them. */
  convert({ kind }: Target, live: KubeObject | undefined, object: KubeObject): Versions | undefined {
    if (!this.webhooks.converts(kind)) return undefined;
    return this.answerTo("convert", live, async () => {
      const versions: Versions = new Map();
      for (const version of this.versionsOf(kind)) {
        versions.set(version.apiVersion, defaulted(version, await this.webhooks.convert(object, version.apiVersion)));
      }
      return versions;
    });
  }

  private admit(type: "mutate" | "validate", write: Target, live?: KubeObject, object?: KubeObject): KubeObject | null {
    if (writesStatus(write.subresource)) return null;
    const review: Review = {
      operation: !live ? "CREATE" : object ? "UPDATE" : "DELETE",
      object: object ?? null,
      oldObject: live ?? null,
      userInfo: userOf(this.request),
      dryRun: write.dryRun ?? false,
    };
    return this.answerTo(type, live, () => this.webhooks.admit(type, review, (text) => this.warnings.add(text)));
  }

  private answerTo<T>(question: string, live: KubeObject | undefined, ask: () => Promise<T>): T {
    const key = `${question} ${live?.metadata.resourceVersion}`;
    if (this.answers.has(key)) return this.answers.get(key) as T;
    throw new Unanswered(ask().then((answer) => this.answers.set(key, answer)));
  }
}
