// Registry credentials from Docker's config file.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { readDocuments } from "../../base/documents.js";
import { InputError } from "../../base/errors.js";
import { type Json, member } from "../../base/json.js";
import {
  DOCKER_HUB,
  entriesFor,
  type RegistryCredentials,
  storedCredentials,
  textAt,
} from "../../kube/registry-login.js";
import type { Reference } from "./reference.js";

const HELPER_TIMEOUT_MS = 30_000;

function askHelper(helper: string, registry: string, signal?: AbortSignal): Promise<RegistryCredentials | undefined> {
  if (!/^[-\w.]+$/.test(helper)) throw new InputError("Docker's config names a credential helper with a path in it");
  const program = `docker-credential-${helper}`;
  return new Promise((resolve, reject) => {
    // Its output is never quoted: it may hold the secret.
    const child = execFile(program, ["get"], { timeout: HELPER_TIMEOUT_MS, signal }, (error, stdout) => {
      if (error && /credentials not found/i.test(stdout)) return resolve(undefined);
      if (error) {
        const cause = error.code === "ENOENT" ? "is not on PATH" : `failed (${error.signal ?? `exit ${error.code}`})`;
        return reject(new InputError(`the credential helper ${program} ${cause}`));
      }
      try {
        const answer = JSON.parse(stdout) as Json;
        const [username, password] = [textAt(answer, "Username"), textAt(answer, "Secret")];
        resolve(!password ? undefined : username === "<token>" ? { identityToken: password } : { username, password });
      } catch {
        reject(new InputError(`the credential helper ${program} did not answer in JSON`));
      }
    });
    child.stdin?.on("error", () => {}).end(registry === DOCKER_HUB ? "https://index.docker.io/v1/" : registry);
  });
}

/** What `docker login` left for this registry. */
export async function dockerCredentials(reference: Reference, signal?: AbortSignal): Promise<RegistryCredentials[]> {
  const file = path.join(process.env.DOCKER_CONFIG || path.join(os.homedir(), ".docker"), "config.json");
  if (!existsSync(file)) return [];
  const config = (await readDocuments(file))[0]?.value;
  const helper = entriesFor(reference, member(config, "credHelpers"))[0] ?? member(config, "credsStore");
  const fromHelper = helper ? await askHelper(String(helper), reference.registry, signal) : undefined;
  return fromHelper ? [fromHelper] : storedCredentials(reference, member(config, "auths"));
}
