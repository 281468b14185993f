import type { Kind } from "../../kube/kinds.js";

/** What a write is for, and who makes it. */
export interface Target {
  kind: Kind;
  namespace?: string;
  name: string;
  subresource?: string;
  manager: string;
  dryRun?: boolean;
}

export interface DeleteOptions {
  preconditions?: { uid?: string; resourceVersion?: string };
  propagationPolicy?: string;
}
