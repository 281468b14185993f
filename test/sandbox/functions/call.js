import * as assert from "uvu/assert";
import { parseJson, stringifyJson } from "#host/base/json.js";
import { callFunction, loadLibrary } from "#host/sandbox/host-functions.js";

/** Gives `(name, args) => reply` for one library, with no module in between. */
export async function library(prefix) {
  await loadLibrary(prefix);
  for (const file of { crypto: ["sign"], x509: ["x509-issue"] }[prefix] ?? []) await loadLibrary(file);
  return (name, args) => {
    const answer = callFunction(Buffer.from(stringifyJson({ function: { name: `${prefix}.${name}`, ...args } })));
    assert.is(answer.violation, undefined);
    return parseJson(answer.reply);
  };
}

export const RUNS = { seed: 20300101, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };
