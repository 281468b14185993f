// A plan's requests to outside services. They go in the background, so that a slow service holds no worker.
import type { Clock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import type { Reader } from "../cache/dependencies.js";
import type { OutcomeReason, PlannedRequest, RequestOutcome } from "../model/abi.js";
import { PluginError, type WriteError } from "../model/errors.js";
import type { RequestTrace } from "../model/observer.js";
import { PLAN_LIMITS } from "../model/parse.js";
import type { Waiting } from "../model/plugin.js";
import type { ReconcileSpan } from "../model/tracing.js";
import type { Redactor } from "../report/redactor.js";
import { describeExchange, type Endpoints, type Service } from "./endpoints.js";
import { digestOf, idOf, goesOnce, Operation, type RecordedOperation } from "./operation.js";
import { type PastCall, UnsettledRequests } from "./unsettled-requests.js";

/** By `idOf`. */
export type RecordedOperations = Record<string, RecordedOperation>;

/** One object's part of its plugin's record. Both methods reject with a message for the operator. */
export interface ObjectRecord {
  /** Undefined where no other host can have written to it since this one last did. */
  changes(): Promise<RecordedOperations | undefined>;
  /** Costs nothing where that is stored already. A write that fails is made again later. */
  save(operations: RecordedOperations): Promise<void>;
}

export interface SendOptions {
  call: PastCall;
  /** The object is being deleted. */
  cleanup: boolean;
  /** The plan has errors or only warns, so what it leaves out may be planned again. */
  gaveUp: boolean;
  /** Runs just before each request. What it throws cancels that. */
  beforeSend(): void;
  /** Says why a request that is due may not go yet, if so. Later ones wait behind it. */
  hold?(request: PlannedRequest, wasSent: boolean): Promise<WriteError | undefined> | undefined;
  /** Whose reads of the endpoints are fetched again afterwards. */
  reader: Reader;
  span?: ReconcileSpan;
  /** See loop-detector.ts. */
  depth: number;
  /** Runs once those reads show what the requests did. `urgent`: one can be recorded as done only after the next call. */
  ended(urgent: boolean): void;
}

export interface RequestError {
  reason: OutcomeReason | "SignInFailed";
  message: string;
  problem?: Waiting;
}

/** An operation that is to be sent, if those before it in its plan have succeeded by then. */
type Turn = { operation: Operation; after: Operation[] };

const ORDERED = "";

const serviceOf = (endpoints: Endpoints, { endpoint, method, pod }: PlannedRequest): Service =>
  endpoints.serviceFor(endpoint, method, pod);

/** Throws where a request is outside the manifest. Nothing is sent. */
export function checkRequests(requests: PlannedRequest[], endpoints: Endpoints, redactor: Redactor): void {
  const names = new Set<string>();
  for (const request of requests) {
    const { name, body } = request;
    if (names.has(name)) throw new PluginError("plan", `two of its requests are named "${name}"`);
    names.add(name);
    if (serviceOf(endpoints, request).client.endpoint.sensitive) redactor.addBody(body);
  }
}

export function traceOfRequest(endpoints: Endpoints, request: PlannedRequest, outcome?: RequestOutcome): RequestTrace {
  return { request, outcome, sensitive: serviceOf(endpoints, request).client.endpoint.sensitive };
}

/** Whether a host that took over with this record would send the request now. */
export function isDue(request: PlannedRequest, recorded: RecordedOperations, clock: Clock): boolean {
  const [digest, saved] = [digestOf(request), recorded[idOf(request)]];
  return saved?.digest !== digest || new Operation(request, digest, clock, saved).dueAt <= clock.monotonic();
}

function errorOf(
  { name, method, endpoint, path }: PlannedRequest,
  reason: RequestError["reason"],
  cause: string,
): RequestError {
  const message = `cannot ${describeExchange(method, endpoint, path)} (request "${name}"): ${cause}`;
  return { reason, message, problem: reason === "SignInFailed" ? { state: "Waiting", reason, message } : undefined };
}

/**
 * The requests of one object's last plan.
 *
 * It guarantees that each is sent only once those before it have succeeded, that no plan's overtake an earlier plan's,
 * and that a POST or PATCH is in the record before it is sent. It assumes one `send` at a time, and `confirm` after each.
 */
export class SentRequests {
  /** Those that have ended since the last reconcile's trace. */
  readonly untraced: RequestTrace[] = [];
  private byName = new Map<string, Operation>();
  /** What an earlier host recorded that no plan has named since. A plan may need outcomes in order to name it. */
  private unclaimed: RecordedOperations = {};
  /** Those of `unclaimed` that a new write has followed. It may have made again what a DELETE had removed. */
  private readonly overtaken = new WeakSet<RecordedOperation>();
  /** The end of the queue of ordered requests, and of each independent one's own, by its name. */
  private readonly lanes = new Map<string, Promise<void>>();
  private pending = 0;
  /** When `send` last looked for what is due, by the monotonic clock. */
  private checkedAt = 0;
  /** Why the last plan's requests were not started. */
  private obstacles: RequestError[] = [];
  private recordProblem: Waiting | undefined;
  private readonly unsettled = new UnsettledRequests();

  constructor(
    private readonly endpoints: Endpoints,
    private readonly clock: Clock,
    private readonly record: ObjectRecord,
  ) {}

  /** Undefined where the plan holds none. */
  get outcomes(): RequestOutcome[] | undefined {
    return this.byName.size > 0 ? this.operations.flatMap(({ outcome }) => outcome ?? []) : undefined;
  }

  get isSending(): boolean {
    return this.pending > 0;
  }

  get allSucceeded(): boolean {
    return this.pending === 0 && this.obstacles.length === 0 && this.operations.every(({ outcome }) => outcome?.ok);
  }

  /** Seconds until a request is to be tried again or repeated. */
  get requeueAfter(): number | undefined {
    const waiting = this.operations.filter(({ queued, dueAt }) => !queued && dueAt > this.checkedAt);
    const wakeAt = Math.min(...waiting.map(({ dueAt }) => dueAt));
    return wakeAt === Infinity ? undefined : Math.max(1, Math.ceil(wakeAt - this.clock.monotonic())) / 1000;
  }

  get errors(): RequestError[] {
    const failures = this.operations.flatMap(({ request, outcome, cause }) => {
      if (!outcome || outcome.ok) return [];
      const reason = cause === "sign-in" ? "SignInFailed" : cause === "invalid" ? "Invalid" : "Unavailable";
      const error = errorOf(request, reason, outcome.status ? `it answered ${outcome.status}` : outcome.error!);
      return { ...error, problem: error.problem ?? this.recordProblem };
    });
    const { stopped } = this.unsettled;
    const advice = "leave those out of it, and use repeatAfter to send it again on purpose";
    const message = `request "${stopped}" is no longer sent anew, since only the time or random bytes make it differ at each call; ${advice}`;
    return [...(stopped ? [{ reason: "Invalid" as const, message }] : []), ...this.obstacles, ...failures];
  }

  private get operations(): Operation[] {
    return [...this.byName.values()];
  }

  wasSent(request: PlannedRequest): boolean {
    const operation = this.byName.get(request.name);
    return operation?.digest === digestOf(request) && operation.wasSent;
  }

  /** Takes a plan's requests, and starts those that are due. */
  async send(planned: PlannedRequest[], options: SendOptions): Promise<void> {
    this.obstacles = [];
    try {
      await this.catchUp();
    } catch (error) {
      const problem: Waiting = { state: "Waiting", reason: "Unavailable", message: messageOf(error) };
      if (planned.some(({ method }) => goesOnce(method)))
        return void this.obstacles.push({ reason: "Unavailable", message: problem.message, problem });
    }
    const isNew = (request: PlannedRequest): boolean => this.byName.get(request.name)?.digest !== digestOf(request);
    const requests = await this.unsettled.settle(planned, options.call, isNew);
    const before = this.operations;
    this.byName = new Map(requests.map((request) => [request.name, this.operationFor(request)]));
    for (const { request, recorded } of options.gaveUp ? before : [])
      if (recorded && !this.byName.has(request.name)) this.unclaimed[idOf(request)] = recorded;
    if (this.operations.some(({ request, wasSent }) => !wasSent && request.method !== "DELETE"))
      for (const recorded of Object.values(this.unclaimed)) this.overtaken.add(recorded);
    this.checkedAt = this.clock.monotonic();
    // Behind a slow service, plans must not pile up. The object is enqueued when those before have ended.
    if (this.pending >= PLAN_LIMITS.requests) return;
    const ordered: Turn[] = [];
    const after: Operation[] = [];
    let isBlocked = false;
    for (const operation of this.operations) {
      const { name, independent } = operation.request;
      const waits = isBlocked && !independent;
      // Those behind a held one are asked about too, so that one approval covers them all.
      if (waits && this.obstacles.length === 0) continue;
      const goes = await this.mayGo(operation, options);
      if (waits) continue;
      if (independent) {
        if (goes) this.enqueue(name, [{ operation, after: [] }], options);
        continue;
      }
      if (goes) ordered.push({ operation, after: [...after] });
      isBlocked = !goes && !operation.queued && !operation.result?.ok;
      after.push(operation);
    }
    if (ordered.length > 0) this.enqueue(ORDERED, ordered, options);
  }

  /**
   * Call it once the plan's writes have landed. `told` has the outcomes that its call was given, and `isLast` says that
   * no other call will follow from those.
   */
  confirm(told: RequestOutcome[], isLast: boolean): void {
    for (const operation of this.operations) operation.noteTold(told);
    if (isLast && this.allSucceeded) this.unclaimed = {};
    this.save().catch(() => {});
  }

  private async catchUp(): Promise<void> {
    const recorded = await this.record.changes();
    if (!recorded) return;
    this.unclaimed = { ...recorded };
    this.byName.clear();
  }

  private operationFor(request: PlannedRequest): Operation {
    const digest = digestOf(request);
    const same = this.byName.get(request.name);
    if (same?.digest === digest) return Object.assign(same, { request });
    const saved = this.unclaimed[idOf(request)];
    delete this.unclaimed[idOf(request)];
    const isSame = saved?.digest === digest && !(request.method === "DELETE" && this.overtaken.has(saved));
    return new Operation(request, digest, this.clock, isSame ? saved : undefined);
  }

  private async mayGo(operation: Operation, { hold }: SendOptions): Promise<boolean> {
    if (operation.queued || operation.dueAt > this.checkedAt) return false;
    const held = await hold?.(operation.request, operation.wasSent);
    if (held) this.obstacles.push(errorOf(operation.request, held.reason, held.message));
    return !held;
  }

  private async save(): Promise<void> {
    const own = this.operations.flatMap(({ request, recorded }) => (recorded ? [[idOf(request), recorded]] : []));
    try {
      await this.record.save({ ...this.unclaimed, ...Object.fromEntries(own) });
      this.recordProblem = undefined;
    } catch (error) {
      this.recordProblem = { state: "Waiting", reason: "Unavailable", message: messageOf(error) };
      throw error;
    }
  }

  private enqueue(lane: string, turns: Turn[], options: SendOptions): void {
    for (const { operation } of turns) operation.queued = true;
    this.pending += turns.length;
    const end = Promise.resolve(this.lanes.get(lane)).then(async () => {
      await this.sendInOrder(turns, options);
      if (this.lanes.get(lane) === end) this.lanes.delete(lane);
    });
    this.lanes.set(lane, end);
  }

  /** Never rejects. */
  private async sendInOrder(
    turns: Turn[],
    { cleanup, beforeSend, reader, span, depth, ended }: SendOptions,
  ): Promise<void> {
    const { endpoints } = this;
    const sent: Operation[] = [];
    for (const { operation, after } of turns) {
      if (!after.every(({ result }) => result?.ok)) break;
      const { client } = serviceOf(endpoints, operation.request);
      if (!(await operation.attempt(client, { cleanup, span, beforeSend, record: () => this.save() }))) break;
      sent.push(operation);
    }
    const reached = sent.filter(({ mayHaveActed }) => mayHaveActed);
    const services = new Set(reached.map(({ request }) => serviceOf(endpoints, request)));
    await Promise.all([...services].map(({ responses }) => responses.refresh(reader, depth + 1, span)));
    for (const operation of sent) {
      operation.outcome = operation.result;
      this.untraced.push(traceOfRequest(endpoints, operation.request, operation.outcome));
    }
    for (const { operation } of turns) operation.queued = false;
    this.pending -= turns.length;
    ended(sent.some(({ request, result }) => result!.ok && goesOnce(request.method)));
  }
}
