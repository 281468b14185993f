// What the inspector's API gives to the page and to `why`. All of it is masked.
import type { ObjectRef, PlannedEvent } from "../engine/model/abi.js";
import type { HookTrace } from "../engine/model/hooks.js";
import type { Held, PatchScope, PluginHealth, ServiceAccount } from "../engine/model/plugin.js";
import type { CallTrace, RequestTrace, WriteTrace } from "../engine/model/observer.js";
import type { GuestLog } from "../sandbox/sandbox.js";
import type { FieldChange } from "./recorder/changes.js";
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

export interface PluginView {
  name: string;
  /** Of the version that is running, if one is. */
  health?: PluginHealth;
  status: PluginStatus;
  /** Those whose owners are this replica's. */
  orphans?: number;
  endpoints: EndpointView[];
  hooks: HookView[];
  /** The latest that denied, warned or failed, and then the latest others. */
  hookCalls: HookCallView[];
  digest?: string;
  serviceAccount?: ServiceAccount;
  rights: Record<"reconciles" | "reads" | "owns" | "patches" | "deletes", PatchScope[]>;
  objects: number;
  /** How many of its objects' last calls went wrong. */
  failing: number;
  queued: number;
  active: number;
  buckets: Bucket[];
}

export interface PluginList {
  /** Absent where the host has no other replicas. */
  replica?: string;
  bucketMs: number;
  plugins: PluginView[];
}

/** `moved`: another replica reconciles it now, so its state is unknown here. */
export type State = "failing" | "waiting" | "ok" | "moved" | "gone";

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
  role: "written" | "read" | "checked";
  failing: boolean;
}

export interface ObjectList {
  /** How many match, not counting those that are gone or have moved. */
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

export interface Diff {
  changes: FieldChange[];
  /** How many further changes were left out. */
  more: number;
}

export interface CauseView {
  /** Printed after the name of `object`, if there is one. */
  text: string;
  object?: ObjectRef;
  /** What this call saw of the object that the call before did not. */
  diff?: Diff;
}

export interface WriteView extends Pick<WriteTrace, "action" | "target" | "subresource" | "refusal"> {
  diff?: Diff;
}

export interface CallView
  extends
    Pick<CallTrace, "result" | "message" | "errors" | "startedAt" | "queuedMs" | "callMs" | "totalMs">,
    Pick<CallTrace, "skippedWrites" | "requeueAfter" | "slowedMs"> {
  id: number;
  state: State;
  /** Its recording can be downloaded. */
  recorded: boolean;
  repeats?: RecordedCall["repeats"];
  causes: CauseView[];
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
  /** What the last call that wrote anything did to it. */
  lastAction?: WriteTrace["action"];
}

export interface Reconciled extends ObjectRow {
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
  /** The hooks' calls for it that this replica answered, newest first. */
  hooks: HookCallView[];
  /** Absent where the host has no other replicas. */
  assignment?: Assignment;
  /** More objects matched than are given. */
  truncated: boolean;
}
