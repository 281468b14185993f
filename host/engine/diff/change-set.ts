// What a plan is about to do, as plain values. The executor sends them; previews only read them.
import type { JsonObject } from "../../base/json.js";
import type { KubeObject, Resource } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { ObjectRef, PlannedChild, PlannedDelete, PlannedPatch, PlannedRequest } from "../model/abi.js";
import type { WriteError } from "../model/errors.js";
import type { WriteTrace } from "../model/observer.js";
import type { Scope, ServiceAccount } from "../model/plugin.js";
import type { LastObserved, Owner, OwnerState, Protection } from "../ownership/owner.js";

/** A body that was sent, and what it left. A server that rewrites values would otherwise be sent it again and again. */
export interface LastApplied {
  body: string;
  resourceVersion: string;
  fields: string;
}

export interface Target {
  ref: ObjectRef;
  identity: string;
  resource: Resource;
}

/** An object that a plan concerns, as it was last seen. */
export interface Subject extends Target {
  live: CachedObject | undefined;
}

/** The owner of a child, and what the host last saw of that child. */
export interface Tie {
  owner: Owner;
  observed?: LastObserved;
}

/** Of a Namespace or a CRD. */
export interface Contents {
  /** Something in it that must stay. Neither the host nor the garbage collector may then delete it. */
  holds?: ObjectRef;
  /** Why what others have in it may have to stay. No finalizer waits for that. */
  inDoubt?: string;
  /** A cache of what could be in it has not synced. */
  mayHoldMore?: boolean;
}

/** A planned child, with the values of its generated keys. */
export interface Child extends PlannedChild {
  /** The keys of a Secret's data that hold a private key which the host has generated. */
  storesKeysIn?: string[];
}

export interface ChildIntent extends Subject, Tie, Contents {
  step: "child";
  child: Child;
  /** Those of the manifest that hold it. */
  scopes: Scope[];
  /** The generated keys that the plan leaves out, and that `child` has all the same. */
  keptKeys?: string[];
  /** No other write will note its owner's generation. */
  notesGeneration?: boolean;
}

/** `prune` deletes or releases a child, `orphan` only records that it is to be released, and `recreate` deletes it. */
export interface RemovalIntent extends Subject, Tie, Contents, Protection {
  step: "prune" | "orphan" | "recreate";
  live: CachedObject;
}

export interface StatusIntent extends Subject {
  step: "status";
  status: JsonObject;
  manager: string;
  last?: LastApplied;
}

export interface PatchIntent extends Subject {
  step: "patch";
  patch: PlannedPatch;
  scopes: Scope[];
  uid: string | undefined;
  manager: string;
  last?: LastApplied;
  /** The finalizers that only the host may change on this kind. */
  hostFinalizers: string[];
  /** What the patch's subresource shows. Absent where `last` says that there is nothing to do. */
  view?: KubeObject;
}

export interface DeleteIntent extends Subject, Tie, Contents {
  step: "delete";
  planned: PlannedDelete;
}

export interface FinalizerIntent extends Subject {
  step: "addFinalizer" | "removeFinalizer";
  plugin: string;
  finalizer: string;
}

/** What is wanted of one object. `decide` gives the write that brings any version of it there. */
export type Intent = ChildIntent | RemovalIntent | StatusIntent | PatchIntent | DeleteIntent | FinalizerIntent;

export type Step = Intent["step"];

/** An entry of a plan that failed its checks. It fails alone. */
export interface Rejected {
  ref: ObjectRef;
  error: WriteError;
}

/** One request about one object. Unless it creates, it names the version that it was decided on. */
export interface Write {
  action: WriteTrace["action"];
  type: "apply" | "merge" | "json" | "delete";
  manager?: string;
  subresource?: string;
  body: unknown;
  /** The body's JSON, where that is at hand. */
  text?: string;
  /** For an apply: whose conflicting fields it may take. */
  force?: Force;
  /** It only prepares the object, which is then decided on again. */
  preparatory?: true;
  /** What to send instead, should the conflict remain. */
  onConflict?: Write;
}

export type Force = true | { only: string[] } | { except: string[] };

export function mayForce(force: Force | undefined, manager: string): boolean {
  if (force === undefined || force === true) return force === true;
  return "only" in force ? force.only.includes(manager) : !force.except.includes(manager);
}

/** Undefined: the object is as it should be. */
export type Decision = Write | WriteError | undefined;

export interface Change {
  step: Step;
  ref: ObjectRef;
  /** Absent where the entry failed its checks. */
  intent?: Intent;
  write?: Write;
  /** Known before anything is sent. */
  refusal?: WriteError;
  /** It waits for every change of an earlier phase, and for those of its phase and lane that have a lower tier. */
  phase: number;
  lane: string;
  tier: number;
}

export interface ChangeSet {
  /** One for each entry of the plan, also where there is nothing to write, and for each child that it leaves out. */
  changes: Change[];
  /** What becomes of the other children once the finalizer has come off. These are foreseen, and not sent. */
  cascade?: Change[];
  /** To outside services. They start before the phase of `delete`. */
  requests: PlannedRequest[];
  state: OwnerState;
  /** The account that must also be allowed each write. */
  executor?: ServiceAccount;
  /** The UIDs of the owner's children of which it says nothing, or only `keep`. `true`: there may be any. */
  undecided?: string[] | true;
  /** The owner's children that it does not list, whether or not it removes them. */
  unlisted?: RemovalIntent[];
  hasErrors?: boolean;
  /** A cache that could hold a child has not synced. */
  missesChildren?: boolean;
  /** The call's optional reads that failed, if any did. The plan may change when one of them is known. */
  failedReads?: string[];
  /** The call read how its earlier writes fared. */
  readsOutcomes?: boolean;
  /** A child that it does not list, where one that it does list is unclear and could mean any. */
  unpruned?: ObjectRef;
  /** The plan has a Warning. */
  warns?: boolean;
  /** The plan names no child, and warns: it may have returned early. */
  onlyWarns?: boolean;
  /** The plan deletes and sends nothing, and only keeps its children, warns or asks to be called again. */
  returnsEarly?: boolean;
  /** The plan's `prune`. */
  insists?: boolean;
  /** The identities of the owner's children that the plan names, but that failed their checks. */
  unchecked?: string[];
  /** Whether the owner wants no removal other than these. Not so where its plan has errors. */
  complete: boolean;
  /** The children that it leaves out, and that stay because they may be someone else's. */
  doubts: { ref: ObjectRef; doubt: string }[];
}

/** What came of one change. */
export interface Result {
  change: Change;
  /** The object as it was last seen. */
  live: CachedObject | undefined;
  error?: WriteError;
  sent?: boolean;
}

/** Whether the plan was made from known reads, and says of each child whether it is wanted. */
export const isDefinite = (set: ChangeSet): boolean => !set.failedReads && undecidedIn(set).length === 0;

export const undecidedIn = ({ undecided }: ChangeSet): string[] => (Array.isArray(undecided) ? undecided : []);

/** What has come of a change set so far. */
export interface Progress {
  results: Result[];
  /** Some of its requests to outside services have yet to succeed. */
  requestsPending: boolean;
}
