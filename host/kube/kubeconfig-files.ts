// Merges kubeconfig files by kubectl's rules, which are not the client library's: here the first definition wins.
import path from "node:path";
import { readDocuments, type Document } from "../base/documents.js";
import { InputError } from "../base/errors.js";
import { isObject, member, type JsonObject } from "../base/json.js";
import type { ExecConfig } from "./exec-plugin.js";

export type ClusterConfig = JsonObject & {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
};

export type UserConfig = JsonObject & {
  token?: string;
  tokenFile?: string;
  exec?: ExecConfig;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
};

/** One context. Its file names are absolute. */
export interface Profile {
  cluster: ClusterConfig;
  user: UserConfig;
  /** Where it came from, for messages. */
  origin: string;
}

interface Definition {
  fields: JsonObject;
  folder: string;
  where(...keys: string[]): string;
}

const FILE_KEYS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];
const TEXT_KEYS = [
  ...FILE_KEYS,
  ...["certificate-authority-data", "client-certificate-data", "client-key-data", "server", "tls-server-name"],
  ...["proxy-url", "token", "username", "password", "as", "as-uid", "cluster", "user"],
];

/** Gives nothing where the files define no context at all. */
export async function readProfile(files: string[], contextName: string | undefined): Promise<Profile | undefined> {
  const defined = {
    cluster: new Map<string, Definition>(),
    user: new Map<string, Definition>(),
    context: new Map<string, Definition>(),
  };
  let wanted = contextName;
  for (const file of files) {
    const [document] = await readDocuments(file);
    if (!document) continue;
    if (!isObject(document.value) || (document.value.kind ?? "Config") !== "Config") {
      throw new InputError(`${document.where([])}: this is not a kubeconfig`);
    }
    wanted ||= String(document.value["current-context"] ?? "");
    for (const [section, byName] of Object.entries(defined)) collect(document, file, section, byName);
  }
  if (defined.context.size === 0) return undefined;

  const find = (section: keyof typeof defined, name: unknown, place: string): Definition => {
    const found = defined[section].get(String(name));
    if (found) return checked(found);
    const problem = name ? `there is no ${section} ${JSON.stringify(name)}` : `no ${section} is chosen`;
    throw new InputError(
      `${place}: ${problem}; the ${section}s are: ${[...defined[section].keys()].join(", ") || "none"}`,
    );
  };
  const context = find("context", wanted, files.join(", "));
  const cluster = find("cluster", context.fields.cluster, context.where("cluster"));
  const user = context.fields.user ? find("user", context.fields.user, context.where("user")) : undefined;
  return {
    cluster: { ...withAbsolutePaths(cluster), server: serverOf(cluster) },
    user: user ? userOf(user) : {},
    origin: `${context.where()}: context ${JSON.stringify(wanted)}`,
  };
}

function collect(document: Document, file: string, section: string, byName: Map<string, Definition>): void {
  const list = member(document.value, `${section}s`) ?? [];
  if (!Array.isArray(list)) throw new InputError(`${document.where([`${section}s`])}: ${section}s must be a list`);
  list.forEach((item, index) => {
    const name = String(member(item, "name") ?? "");
    const fields = member(item, section);
    if (byName.has(name)) return;
    byName.set(name, {
      fields: isObject(fields) ? fields : {},
      folder: path.dirname(path.resolve(file)),
      where: (...keys) => document.where([`${section}s`, index, section, ...keys]),
    });
  });
}

const isTextList = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === "string");

function checked(definition: Definition): Definition {
  const { fields, where } = definition;
  const expect = (key: string, isRight: boolean, what: string): void => {
    if (!isRight) throw new InputError(`${where(key)}: ${key} must be ${what}`);
  };
  for (const key of TEXT_KEYS) expect(key, typeof (fields[key] ?? "") === "string", "a string");
  expect(
    "insecure-skip-tls-verify",
    typeof (fields["insecure-skip-tls-verify"] ?? false) === "boolean",
    "true or false",
  );
  expect("as-groups", isTextList(fields["as-groups"] ?? []), "a list of strings");
  expect("as-user-extra", Object.values(fields["as-user-extra"] ?? {}).every(isTextList), "a map of lists of strings");
  const hasAuthority = fields["certificate-authority"] || fields["certificate-authority-data"];
  expect(
    "insecure-skip-tls-verify",
    !(hasAuthority && fields["insecure-skip-tls-verify"]),
    "off where there is a certificate authority",
  );
  return definition;
}

function withAbsolutePaths({ fields, folder }: Definition): JsonObject {
  const result = { ...fields };
  for (const key of FILE_KEYS) {
    // To kubectl inline data beats a file; to the client library, the reverse.
    result[key] = fields[key] && !fields[`${key}-data`] ? path.resolve(folder, fields[key] as string) : undefined;
  }
  return result;
}

function serverOf({ fields, where }: Definition): string {
  const text = (fields.server ?? "") as string;
  const address = text.includes("://") ? text : `https://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/+$/, "");
  throw new InputError(`${where("server")}: server must be a URL, such as https://127.0.0.1:6443`);
}

function userOf(definition: Definition): UserConfig {
  const user = withAbsolutePaths(definition) as UserConfig;
  if (!user.exec) return user;
  const { command, apiVersion, args, env, interactiveMode } = user.exec;
  const refuse = (key: string, problem: string): never => {
    throw new InputError(`${definition.where("exec", key)}: exec.${key} ${problem}`);
  };
  const isVariable = (item: unknown): boolean => isTextList([member(item, "name"), member(item, "value")]);
  if (!command || typeof command !== "string") refuse("command", "must name a program");
  if (!/^client\.authentication\.k8s\.io\/v1(beta1)?$/.test(apiVersion)) {
    refuse("apiVersion", "must be client.authentication.k8s.io/v1 or /v1beta1");
  }
  if (!isTextList(args ?? [])) refuse("args", "must be a list of strings");
  if (env && !(Array.isArray(env) && env.every(isVariable))) refuse("env", "must be a list of names and values");
  if (interactiveMode === "Always") refuse("interactiveMode", "is Always, but an operator has no terminal to offer");
  // A bare name is looked up on PATH.
  const isPath = path.basename(command) !== command;
  return { ...user, exec: { ...user.exec, command: isPath ? path.resolve(definition.folder, command) : command } };
}
