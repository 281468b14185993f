// What Node and browsers have and a plugin does not, with what to use instead.
import { isBuiltin } from "node:module";

const NETWORK = "a plugin has no sockets: name an endpoint in plugin.yaml, and use httpGet or the plan's requests";
const TIMERS = "a plugin cannot wait: return requeueAfter in the plan";
const FILES = "a plugin has no files: import a .json or .txt file, or read a ConfigMap with get";
const PROCESS = "a plugin has no process or environment: use config()";
const BYTES = "use encodeBase64 and decodeBase64 from the SDK, or Uint8Array and TextEncoder";
const CRYPTO = 'use sha256 or callHost("crypto.hmac") from the SDK, or crypto.getRandomValues';

export const UNAVAILABLE_GLOBALS: Record<string, string> = {
  fetch: NETWORK,
  XMLHttpRequest: NETWORK,
  WebSocket: NETWORK,
  setTimeout: TIMERS,
  setInterval: TIMERS,
  setImmediate: TIMERS,
  process: PROCESS,
  __dirname: FILES,
  __filename: FILES,
  Buffer: BYTES,
  Intl: 'for time zones, use callHost("time.local") from the SDK',
  WebAssembly: "a plugin cannot load another module: look for a library in plain JavaScript",
  "crypto.subtle": CRYPTO,
};

const MODULES: [RegExp, string][] = [
  [/^(fs|path)\b/, FILES],
  [/^(https?|http2|net|tls|dns|dgram)\b/, NETWORK],
  [/^timers\b/, TIMERS],
  [/^(process|os|child_process|worker_threads)$/, PROCESS],
  [/^buffer$/, BYTES],
  [/^crypto$/, CRYPTO],
  [/^(url|querystring)$/, "URL and URLSearchParams are globals"],
  [/^(test|assert)\b/, 'unit tests import "reconcilium/plugin/testing"'],
];

/** Advice on an import that cannot be found. */
export function adviceOnImport(name: string): string {
  if (name.startsWith("reconcilium/sdk")) return 'that is the SDK for AssemblyScript: import "reconcilium/plugin"';
  if (/^reconcilium(\/|$)/.test(name)) return 'the SDK is "reconcilium/plugin", with /kinds and /testing';
  if (name.startsWith(".")) return "there is no such file";
  if (!isBuiltin(name)) return `run \`npm install ${/^(@[^/]+\/)?[^/]*/.exec(name)![0]}\` in the plugin's folder`;
  const bare = name.replace(/^node:/, "");
  return (
    MODULES.find(([pattern]) => pattern.test(bare))?.[1] ??
    "a plugin does not run on Node, so it has none of Node's modules"
  );
}
