// What the inspector's API gives to the page and to `why`. All of it is masked.
import type { ObjectRef, PlannedEvent } from "../engine/model/abi.js";
import type { Held, PatchScope, PluginHealth, ServiceAccount } from "../engine/model/plugin.js";
import type { CallTrace, Concern, RequestTrace, WriteTrace, HookTrace } from "../engine/model/observer.js";
import type { GuestLog } from "../sandbox/sandbox.js";
import type { Entry, HoldKind } from "./hold-entries.js";
import type { Diff } from "./recorder/changes.js";
import type { RecordedCall } from "./recorder/history.js";
import type { Exchanges } from "./recorder/recorder.js";
import type { Bucket } from "./recorder/series.js";

/** What the Plugin's status says. It differs from the engine's health where a version is held, refused or suspended. */
export interface PluginStatus {
  phase: "Ready" | "Loading" | "Waiting" | "Refused" | "Suspended";
  reason: string;
  message: string;
  held?: Held;
}

export interface EndpointView {
  name: string;
  methods: string[];
  /** Without the path, which for some services is a credential. For a secret URL or for Pods, it says so. */
  origin: string;
  /** The key under `auth`. */
  signIn?: string;
  exchanges?: Exchanges;
}

export interface HookView {
  name: string;
  type: HookTrace["hook"]["type"];
  kinds: string[];
  /** False under `mode: Warn`. */
  enforced: boolean;
  /** Its calls on this replica, by verdict. */
  totals: Partial<Record<HookTrace["hook"]["verdict"], number>>;
}

export interface HeldView extends Entry {
  plugin: string;
  reason: HoldKind;
  /** What `approve` lists it under. */
  heading: string;
  /** Only on the replica that rehearsed the upgrade. */
  diff?: Diff;
}

export interface HoldView {
  reason: HoldKind;
  /** The value of the annotation that approves it. */
  approval: string;
  deletes: number;
  failures: number;
  writes: number;
  /** Of `writes`, those that this replica cannot name. They need no approval. */
  unlisted: number;
  /** `entries` are one page of those that match the hold's own search. */
  matches: number;
  from: number;
  pageSize: number;
  entries: HeldView[];
}

export interface PluginView {
  name: string;
  /** Of the version that is running, if one is. */
  health?: PluginHealth;
  status: PluginStatus;
  holds: HoldView[];
  /** Those whose owners are this replica's. */
  orphans?: number;
  endpoints: EndpointView[];
  hooks: HookView[];
  /** The latest of each verdict, refusals first. */
  hookCalls: HookCallView[];
  digest?: string;
  serviceAccount?: ServiceAccount;
  rights: Record<"reconciles" | "reads" | "owns" | "patches" | "deletes", PatchScope[]>;
  objects: number;
  /** How many of its objects are in each of these states. */
  failing: number;
  warning: number;
  queued: number;
  active: number;
  buckets: Bucket[];
}

export interface PluginList {
  /** Absent where the host has no other replicas. */
  replica?: string;
  /** Its Plugins are not resources, so kubectl cannot annotate them. */
  fromFiles?: boolean;
  bucketMs: number;
  plugins: PluginView[];
}

/**
 * `ok` is the one claim that all is well. `unchecked`: its plugin is not looking, so its last call proves nothing.
 * `moved`: another replica reconciles it now. `unselected`: it has left the reconciler's `for`, and may well exist.
 */
export type State = "failing" | "held" | "warning" | "waiting" | "unchecked" | "ok" | "moved" | "unselected" | "gone";

export interface ObjectRow {
  plugin: string;
  reconciler: string;
  object: ObjectRef;
  state: State;
  message?: string;
  /** Of its last call, in milliseconds since the epoch. */
  at: number;
}

/** An object that is written or read for a reconciled one. */
export interface RelatedRow {
  object: ObjectRef;
  plugin: string;
  /** Such as `written`, `read`, `held` or `denied`. */
  role: string;
  state?: State;
  message?: string;
  /** Of a hook's call. */
  at?: number;
}

export interface ObjectList {
  /** How many match, not counting those that are gone, unselected or moved. */
  total: number;
  failing: number;
  rows: ObjectRow[];
  /** Only for a search. */
  related: RelatedRow[];
  /** The best match is among `related`. */
  relatedFirst: boolean;
  /** More match than are given. */
  truncated: boolean;
}

export interface ConcernView {
  type: Concern["type"];
  text: string;
}

export interface CauseView {
  /** Printed after the name of `object`, if there is one. */
  text: string;
  object?: ObjectRef;
  /** What this call saw of the object that the call before did not. */
  diff?: Diff;
}

export interface WriteView extends Pick<WriteTrace, "action" | "target" | "subresource" | "refusal"> {
  /** For a delete: the object was still there when the server answered. */
  terminating?: boolean;
  diff?: Diff;
}

export interface CallView
  extends
    Pick<CallTrace, "result" | "message" | "errors" | "startedAt" | "queuedMs" | "callMs" | "totalMs">,
    Pick<CallTrace, "skippedWrites" | "requeueAfter" | "slowedMs" | "departed"> {
  id: number;
  state: State;
  /** Its recording can be downloaded. */
  recorded: boolean;
  repeats?: RecordedCall["repeats"];
  causes: CauseView[];
  concerns: ConcernView[];
  /** Its plan has `prune`. */
  prunes?: boolean;
  writes: WriteView[];
  moreWrites: number;
  /** Those that ended since the call before. */
  requests?: RequestTrace[];
  events: Required<PlannedEvent>[];
  /** The first of its plan's gauges, each as `name{label="a"} 1`. */
  gauges: string[];
  logs: GuestLog[];
}

export interface HookCallView extends CallView, Pick<HookTrace, "plugin" | "object" | "hook"> {
  name: string;
  /** What it made of the object. */
  diff?: Diff;
}

export interface ReadView {
  cluster?: string;
  /** A kind, or one of the host's own queries. */
  subject: string;
  filter: string;
  found?: number;
  /** The object that it found, if there was just one. */
  object?: ObjectRef;
  /** A change to its result triggered the last call that wrote anything. */
  causedWrite: boolean;
}

export interface TargetView {
  target: ObjectRef;
  problem?: string;
  /** The problem is no failure: the host keeps it, or holds its delete. */
  stays?: boolean;
  /** What the last call that wrote anything did to it. */
  lastAction?: WriteTrace["action"];
}

/** A request of the last plan, or one that was sent before. */
export interface RequestView {
  request: RequestTrace["request"];
  /** `earlier`: it succeeded, but no call on record saw that, as after a restart. */
  result: "sent" | "failed" | "pending" | "earlier";
}

export interface Reconciled extends ObjectRow {
  /** Why the version that ran these calls is not the one that the Plugin asks for. */
  outdated?: string;
  requests: RequestView[];
  reads: ReadView[];
  targets: TargetView[];
  moreTargets: number;
  /** Newest first. */
  calls: CallView[];
  /** The call that best explains the object's state: the page opens it, and `why --save` saves it. */
  keyCall: number;
}

export interface Written {
  target: ObjectRef;
  owner: ObjectRow;
  /** Only with `owns` is it a child. Absent where the recorder no longer knows. */
  relation?: "owns" | "patches" | "deletes";
  /** The owner still plans it. */
  planned: boolean;
  problem?: string;
  stays?: boolean;
  /** With only the writes to the target. */
  lastWrite?: CallView;
  /** The call with which the owner's present failure began, likewise. */
  failure?: CallView;
}

/** A change to `cause` triggered a reconcile of `reader`. */
export interface Trigger {
  cause: ObjectRef;
  reader: ObjectRow;
  at: number;
  writes: number;
}

/** `reader` was given `input`, and no change to it is on record. */
export interface Reading {
  input: ObjectRef;
  reader: ObjectRow;
}

/** Which replica would reconcile the object that was asked about. */
export interface Assignment {
  /** The replica that answered. */
  replica: string;
  /** Absent while the Lease is free. */
  holder?: string;
  sharded: boolean;
  /** No plugin reconciles its kind, so it is in no shard. */
  unreconciled?: true;
}

export interface Explanation {
  reconciled: Reconciled[];
  written: Written[];
  /** At most one for each reader: failing ones first, and then the newest. */
  woke: Trigger[];
  moreWoken: number;
  /** Failing readers first. */
  readers: Reading[];
  moreReaders: number;
  /** The hooks' calls for it that this replica answered: the latest of each verdict, refusals first. */
  hooks: HookCallView[];
  /** What waits for approval, of it or for it. */
  held: HeldView[];
  moreHeld: number;
  /** Absent where the host has no other replicas. */
  assignment?: Assignment;
  /** More objects matched than are given. */
  truncated: boolean;
}
