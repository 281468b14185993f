// "reconcilium/plugin": the SDK for plugins in TypeScript. docs/typescript.md is its guide.
export type * from "./types.js";
export * from "./reads.js";
export * from "./helpers.js";
export * from "./host-functions.js";
