export interface CallLimits {
  memoryBytes: number;
  timeMs: number;
}

export interface Call {
  request: string;
  /**
   * Answers a query on the main thread, from memory. Undefined stops the call: the caller knows why.
   * It runs once for each of the module's reads, in order, and never after the call has settled. It may run after the
   * module has: a reply that keeps repeating is assumed, and checked here before the result counts.
   */
  read(query: string): string | undefined;
  /** Goes ahead of other calls, its own plugin's and others', unless it turns out to be slow. */
  urgent?: boolean;
  /** Asked while an urgent call waits. True ends it as `stopped`. */
  abandoned?(): boolean;
}

export interface GuestLog {
  /** 0 debug, 1 info, 2 warn, 3 error. */
  level: number;
  message: string;
}

export type FailureKind = "abort" | "trap" | "timeout" | "memory" | "protocol";

export interface CallReport {
  logs: GuestLog[];
  /** Time in the module, without waits for a worker or for the answers to its reads. */
  durationMs: number;
  /** The size of its memory at the end. 0 if it did not run to an end. */
  memoryBytes: number;
}

export type CallResult = CallReport &
  ({ end: "plan"; plan: string } | { end: "stopped" } | { end: "failed"; kind: FailureKind; message: string });

/** One plugin's module, checked and compiled. Each has its own fair share of the workers. */
export interface Guest {
  /** Never rejects: whatever the module does is a result. */
  call(call: Call): Promise<CallResult>;
  /** The same module, which stays loaded when this guest is unloaded. */
  clone(): Guest;
  /** Frees the module in every worker. Calls that have not begun end as `stopped`. */
  unload(): void;
}

export interface Sandbox {
  /** Rejects with an InputError that says why the module is refused. */
  load(bytes: Uint8Array, limits: CallLimits): Promise<Guest>;
  close(): Promise<void>;
}
