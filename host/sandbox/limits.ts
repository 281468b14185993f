const KiB = 1024;
const MiB = 1024 * KiB;

export const PAGE_BYTES = 64 * KiB;

/** What no Plugin can raise. Memory and time for a call are in `spec.limits`. */
export const LIMITS = {
  /** A plugin in Go starts at 4 MiB, and at 6,000 table entries. */
  moduleBytes: 16 * MiB,
  sections: 100,
  exports: 100,
  functions: 50_000,
  globals: 10_000,
  /** Tables live outside the capped memory. */
  tableEntries: 20_000,
  /** Parameters and results of one function type. */
  signatureValues: 100,
  functionBytes: 512 * KiB,
  functionLocals: 5_000,
  nesting: 1_000,
  /** Locals times blocks and branches: what the compiler's own memory grows with. */
  functionComplexity: 4_000_000,
  moduleComplexity: 50_000_000,
  /** `memory.fill` and its like cannot be interrupted until the next loop or call. */
  functionBulkOperations: 1_000,
  sourceMapBytes: 2 * MiB,

  planBytes: 32 * MiB,
  queryBytes: 64 * KiB,
  readsPerCall: 10_000,
  /** All of one call's queries and replies together. */
  readBytesPerCall: 256 * MiB,
  /** The main thread's work in answering one call's reads. */
  answeringMsPerCall: 10_000,
  /** Further lines are dropped, and longer ones are cut. */
  logsPerCall: 100,
  logBytes: 4 * KiB,

  // Host functions run outside the capped memory. Past one of these, the function gives an error.
  functionQueryBytes: 4 * MiB,
  functionResultBytes: 4 * MiB,
  patternBytes: 16 * KiB,
  patternGroups: 100,
  patternInstructions: 20_000,
  scheduleBytes: 1 * KiB,
  yamlBytes: 1 * MiB,
  yamlTokens: 200_000,
  yamlDepth: 128,
  /** One certificate, request or key, as DER. */
  certificateBytes: 64 * KiB,
  /** In each list of a new certificate. */
  certificateNames: 1_000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes >= MiB) return `${Number((bytes / MiB).toFixed(1))} MiB`;
  return bytes >= KiB ? `${Number((bytes / KiB).toFixed(1))} KiB` : `${bytes} bytes`;
}
