// The client library's own runner has no time limit, passes no KUBERNETES_EXEC_INFO and cannot forget a refused token.
import { execFile } from "node:child_process";
import { member, stringifyJson, type Json, type JsonObject } from "../base/json.js";

export type ExecConfig = {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: string;
};

export interface ExecCredential {
  token?: string;
  cert?: string;
  key?: string;
  /** Milliseconds since the epoch. */
  expiresAt: number;
}

const TIMEOUT_MS = 60_000;
const LONGEST_COMPLAINT = 500;

export async function runExecPlugin(
  config: ExecConfig,
  cluster: JsonObject,
  env: NodeJS.ProcessEnv,
): Promise<ExecCredential> {
  const failure = (problem: string): Error => new Error(`the credential plugin "${config.command}" ${problem}`);
  const spec = { interactive: false, cluster: config.provideClusterInfo ? cluster : undefined };
  const variables = {
    ...env,
    ...Object.fromEntries((config.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: stringifyJson({ apiVersion: config.apiVersion, kind: "ExecCredential", spec }),
  };
  const output = await new Promise<string>((resolve, reject) => {
    const options = { env: variables, timeout: TIMEOUT_MS, killSignal: "SIGKILL" as const, windowsHide: true };
    const child = execFile(config.command, config.args ?? [], options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (error.code === "ENOENT") reject(failure(`was not found. ${config.installHint ?? ""}`.trim()));
      else if (error.killed) reject(failure(`gave no answer in ${TIMEOUT_MS / 1000} s`));
      else reject(failure(`failed (${error.code ?? error.signal}): ${stderr.trim().slice(-LONGEST_COMPLAINT)}`));
    });
    child.stdin?.end();
  });

  let reply: Json;
  try {
    reply = JSON.parse(output) as Json;
  } catch {
    throw failure("printed something other than JSON");
  }
  if (member(reply, "apiVersion") !== config.apiVersion) throw failure(`did not answer in ${config.apiVersion}`);
  const [token, cert, key, expiry] = ["token", "clientCertificateData", "clientKeyData", "expirationTimestamp"].map(
    (name) => {
      const value = member(member(reply, "status"), name);
      return (typeof value === "string" && value) || undefined;
    },
  );
  if (!cert !== !key || !(token ?? cert)) throw failure("must give a token, or a certificate and its key");
  return { token, cert, key, expiresAt: Date.parse(expiry ?? "") || Infinity };
}
