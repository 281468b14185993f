// The query `{"function": {"name": "LIBRARY.FUNCTION", …}}`. It is answered on the thread that runs the call, under
// the call's deadline. All but `crypto.generateKey` are pure, so the engine never sees them and a recording needs none.
import { isUtf8 } from "node:buffer";
import { isObject, type JsonObject, member, parseJson } from "../base/json.js";
import type { Answer, Library } from "./functions/library.js";
import { formatBytes, LIMITS } from "./limits.js";

export const LIBRARIES = ["crypto", "regex", "time", "x509", "yaml"];
const OPENING = /^\s*\{\s*"function"\s*:/;
const OPENING_BYTES = 64;

const loaded = new Map<string, Library>();

/** Looks only at the start, so that other queries are not parsed twice. */
export function isFunctionQuery(query: Buffer): boolean {
  return OPENING.test(query.toString("latin1", 0, OPENING_BYTES));
}

/** Gives `needs` if that library has yet to be loaded on this thread. */
export function callFunction(query: Buffer): Answer | { needs: string } {
  // A user's text can be this long, so it is an error for the plugin to handle and not a violation.
  if (query.length > LIMITS.functionQueryBytes) {
    const error = `the input is too large: the limit is ${formatBytes(LIMITS.functionQueryBytes)}`;
    return { reply: JSON.stringify({ error }) };
  }
  const call = parseCall(query);
  if (!isObject(call) || typeof call.name !== "string") {
    return { violation: 'a function query must be JSON in UTF-8, of the form {"function": {"name": …}}' };
  }
  const [, library = "", name = ""] = /^(\w{1,32})\.(\w{1,32})$/.exec(call.name) ?? [];
  if (!LIBRARIES.includes(library)) {
    return {
      violation: `a function's name is LIBRARY.FUNCTION, and this host's libraries are ${LIBRARIES.join(", ")}`,
    };
  }
  return answerFrom(library, name, call);
}

function answerFrom(file: string, name: string, call: JsonObject): Answer | { needs: string } {
  const answer = loaded.get(file)?.(name, call) ?? { needs: file };
  return "file" in answer ? answerFrom(answer.file, name, call) : answer;
}

/** Never under a deadline: a module whose loading is interrupted stays broken for the life of the thread. */
export async function loadLibrary(name: string): Promise<void> {
  // A computed URL keeps the libraries out of the worker's bundle.
  const url = new URL(`./functions/${name}.js`, import.meta.url);
  loaded.set(name, ((await import(url.href)) as { default: Library }).default);
}

function parseCall(query: Buffer): unknown {
  try {
    return isUtf8(query) ? member(parseJson(query.toString()), "function") : undefined;
  } catch {
    return undefined;
  }
}
