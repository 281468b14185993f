// All that a plugin can import from "reconcilium/plugin". Each comment below is a heading of docs/sdk-typescript.md.

// Reading
export * from "./reads.js";

// Objects, plans and hooks
export type * from "./types.js";

// Helpers
export * from "./helpers.js";

// The host's functions
export * from "./host-functions.js";
