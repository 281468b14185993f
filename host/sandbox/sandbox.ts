export interface CallLimits {
  memoryBytes: number;
  timeMs: number;
}

export interface Call {
  request: string;
  /**
   * Answers a query on the main thread, from memory. Undefined stops the call: the caller knows why.
   * It runs in the order of the module's reads, and never after the call has settled.
   */
  read(query: string): string | undefined;
}

export interface GuestLog {
  /** 0 debug, 1 info, 2 warn, 3 error. */
  level: number;
  message: string;
}

export type FailureKind = "abort" | "trap" | "timeout" | "memory" | "protocol";

export type CallResult = { logs: GuestLog[]; durationMs: number } & (
  { end: "plan"; plan: string } | { end: "stopped" } | { end: "failed"; kind: FailureKind; message: string }
);

/** One plugin's module, checked and compiled. Each has its own fair share of the workers. */
export interface Guest {
  /** Never rejects: whatever the module does is a result. */
  call(call: Call): Promise<CallResult>;
  /** Frees the module in every worker. Calls that have not begun end as `stopped`. */
  unload(): void;
}

export interface Sandbox {
  /** Rejects with an InputError that says why the module is refused. */
  load(bytes: Uint8Array, limits: CallLimits): Promise<Guest>;
  close(): Promise<void>;
}
