import type { ObjectRef } from "../model/abi.js";
import type { DeletionSettings, HeldDeletions } from "../model/plugin.js";
import { describe } from "../model/scopes.js";
import { digest } from "../ownership/marks.js";

export interface Deletion {
  uid: string;
  ref: ObjectRef;
}

const MOST_EXAMPLES = 5;
// The set of held deletes can grow while someone reads its token, so earlier tokens stay good for a while.
const REMEMBERED_TOKENS = 8;

const firstExamples = (examples: string[]): string[] => examples.sort().slice(0, MOST_EXAMPLES);

/** One plugin's deletion limit and approvals. It outlasts the plugin's versions. */
export class DeletionPolicy {
  settings: DeletionSettings = { approvals: [] };
  private readonly uidsByToken = new Map<string, Set<string>>();
  /** For a token that stands for several replicas' holds, the tokens of those. */
  private readonly partsByToken = new Map<string, string[]>();

  /** The token depends on the objects alone, so every replica and every later host gives the same one. */
  summarize(deletions: Deletion[]): HeldDeletions {
    const uids = deletions.map(({ uid }) => uid).sort();
    const token = this.remember(this.uidsByToken, digest(uids.join(" ")), new Set(uids));
    return { token, deletions: deletions.length, examples: firstExamples(deletions.map(({ ref }) => describe(ref))) };
  }

  /** The holds of all shards as one, so that one approval ends them. */
  combine(holds: HeldDeletions[]): HeldDeletions {
    const parts = holds.map(({ token }) => token).sort();
    return {
      token: parts.length === 1 ? parts[0]! : this.remember(this.partsByToken, digest(parts.join(" ")), parts),
      deletions: holds.reduce((sum, { deletions }) => sum + deletions, 0),
      examples: firstExamples(holds.flatMap(({ examples }) => examples)),
    };
  }

  get approvedTokens(): string[] {
    return this.settings.approvals.flatMap((token) => this.partsByToken.get(token) ?? token);
  }

  isApproved(uid: string): boolean {
    return this.approvedTokens.some((token) => this.uidsByToken.get(token)?.has(uid));
  }

  private remember<T>(byToken: Map<string, T>, token: string, value: T): string {
    byToken.delete(token);
    byToken.set(token, value);
    const approved = [...this.settings.approvals, ...this.approvedTokens];
    for (const old of [...byToken.keys()].slice(0, -REMEMBERED_TOKENS))
      if (!approved.includes(old)) byToken.delete(old);
    return token;
  }
}
