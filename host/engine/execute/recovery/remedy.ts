// What is tried once validation has refused an apply. Nothing in this folder changes an object: it says what to send.
import type { ApiError } from "../../../kube/errors.js";
import type { KubeObject } from "../../../kube/objects.js";
import type { CachedObject } from "../../cache/cached-object.js";
import type { Write } from "../../diff/change-set.js";

export interface Refused {
  write: Write;
  live: CachedObject | undefined;
  error: ApiError;
  /** Has the server judge a write to the same object. */
  dryRun(write: Write): Promise<KubeObject>;
}

export interface Remedy {
  /** Clears the way. */
  first?: Write;
  retry: Write;
  /** Stands for both in a dry run. */
  inOne?: Write;
}
