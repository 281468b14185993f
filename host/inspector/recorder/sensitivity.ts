// Works out, from one object's calls, what a Mask must hide.
import { LRUCache } from "lru-cache";
import { isObject, member, parseJson, type Json } from "../../base/json.js";
import { replacePrivateKeys } from "../../base/keys.js";
import type { ObjectRef } from "../../engine/model/abi.js";
import type { CallTrace } from "../../engine/model/observer.js";
import {
  DEEPEST,
  isKeyOfSecret,
  mayHoldSecret,
  secretFieldsIn,
  secretValuesOf,
  textsIn,
  type SecretField,
} from "../../kube/secrets.js";
import { STATUS_STRUCTURE } from "./fields.js";

/** What a call's plugin declares to be sensitive. */
export interface Declared {
  /** The paths of config values. `[[]]` is all of it. */
  config(trace: CallTrace): string[][];
  endpoint(trace: CallTrace, name: string): boolean;
}

/** For a call whose plugin is unknown. A trace does not say which config is sensitive, so where any may be, all is. */
export const UNDECLARED: Declared = { config: ({ sensitive }) => (sensitive ? [[]] : []), endpoint: () => true };

// Many calls are given one long list.
const fieldsByText = new LRUCache<string, SecretField[]>({
  maxSize: 2 ** 21,
  sizeCalculation: (_, text) => text.length,
});
const LEAST_CACHED = 10_000;

export function parseOrText(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

export function listAt(value: Json | undefined, key: string): Json[] {
  const list = member(value, key);
  return Array.isArray(list) ? list : [];
}

/** Cheap enough to ask of every call, and it errs on the side of yes. */
export function mayPlanStatus({ plan }: CallTrace): boolean {
  return plan?.includes('"status"') ?? false;
}

function valuesAt(root: Json | undefined, [step, ...rest]: string[]): Json[] {
  if (step === undefined) return root === undefined ? [] : [root];
  return valuesAt(Array.isArray(root) ? root[Number(step)] : member(root, step), rest);
}

function secretFieldsInAll(texts: (string | undefined)[]): SecretField[] {
  return texts.flatMap((text) => {
    if (!text || !mayHoldSecret(text)) return [];
    const fields = fieldsByText.get(text) ?? secretFieldsIn(parseOrText(text));
    if (text.length >= LEAST_CACHED) fieldsByText.set(text, fields);
    return fields;
  });
}

function randomValuesOf({ reads }: CallTrace): string[] {
  return reads.flatMap(({ query, reply }) => {
    if (member(parseOrText(query), "random") === undefined) return [];
    const bytes = Buffer.from(String(member(parseOrText(reply), "base64")), "base64");
    return (["base64", "base64url", "hex", "utf8"] as const).map((encoding) => bytes.toString(encoding));
  });
}

/** New ones, and those that the call found anywhere. */
function privateKeysOf({ request = "", reads }: CallTrace): string[] {
  const keys: string[] = [];
  for (const json of [request, ...reads.map(({ reply }) => reply)].filter((it) => /PRIVATE KEY|LS0tLS1/.test(it))) {
    for (const text of textsIn(parseOrText(json))) replacePrivateKeys(text, (key) => (keys.push(key), ""));
  }
  return keys;
}

/** What sensitive endpoints said to the call: each body whole, and each value where it is JSON. */
function responseValuesOf({ reads }: CallTrace): string[] {
  const replies = reads.filter(({ sensitive, query }) => sensitive && /"(http|outcomes)"/.test(query));
  const responses = replies.map(({ reply }) => parseOrText(reply)).flatMap((it) => [it, ...listAt(it, "requests")]);
  const bodies = responses.flatMap((response) =>
    textsIn([member(response, "body") ?? member(response, "base64") ?? null]),
  );
  return bodies.flatMap((body) => [body.trim(), ...textsIn(parseOrText(body))]);
}

/** Dotted, and without list positions. */
function leafPaths(value: Json | undefined, keys: string[] = [], depth = 0): string[] {
  if (typeof value !== "object" || value === null || depth > DEEPEST) return [keys.join(".")];
  return Object.entries(value).flatMap(([key, item]) =>
    leafPaths(item, isObject(value) ? [...keys, key] : keys, depth + 1),
  );
}

function patchedPaths(body: Json | undefined): string[] {
  if (!Array.isArray(body)) return leafPaths(body);
  return body.flatMap((operation) => {
    const steps = String(member(operation, "path")).split("/").slice(1);
    const keys = steps.filter((step) => !/^(\d+|-)$/.test(step));
    const unescaped = keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    return leafPaths(member(operation, "value"), unescaped);
  });
}

function kindAndName(object: Json | undefined): string {
  return `${member(object, "kind")}/${member(member(object, "metadata") ?? object, "name")}`;
}

/**
 * A call is sensitive if it was given a secret: a Secret, a private key, random bytes, sensitive config or a sensitive endpoint's
 * answer. A plugin can transform what it is given, so all that such a call produces is suspect, also when a later call
 * reads it back.
 */
export class Sensitivity {
  /** Of the secrets that the calls were given, and of the Secrets that they wrote. */
  readonly values = new Set<string>();
  /** In PEM, plain or in base64. */
  readonly privateKeys = new Set<string>();
  private readonly secretKeys: string[] = [];
  private readonly sensitive = new Set<CallTrace>();
  private readonly derivedPaths = new Map<string, Set<string>>();
  private readonly derivedStatus: boolean;

  /** `derivedStatus`: a sensitive call that is not among `traces` has planned the object's status. */
  constructor(
    private readonly traces: CallTrace[],
    readonly declared = UNDECLARED,
    derivedStatus = false,
  ) {
    for (const trace of traces) this.learnValues(trace);
    this.derivedStatus = derivedStatus || [...this.sensitive].some(mayPlanStatus);
    for (const trace of traces) {
      if (this.derivedStatus && trace.request?.includes('"status"')) this.sensitive.add(trace);
      if (this.sensitive.has(trace) && trace.plan) this.learnDerivedPaths(parseOrText(trace.plan));
    }
  }

  isSensitive(trace: CallTrace): boolean {
    return this.sensitive.has(trace);
  }

  get anySensitive(): boolean {
    return this.sensitive.size > 0;
  }

  /** Whether a sensitive call set this field. The secret that it came from may be long gone from the record. */
  isDerived(object: Json | undefined, path: string): boolean {
    if (this.derivedStatus && path.startsWith("status.") && this.isReconciled(object)) {
      return !STATUS_STRUCTURE.test(path);
    }
    return this.derivedPaths.get(kindAndName(object))?.has(path) ?? false;
  }

  /** What is shown in any case. A mask inside one of these would tell the reader the very value that it hides. */
  names(): string[] {
    const refs = this.traces.flatMap(
      ({ object, causes, reads, writes, outcomes }): (Json | ObjectRef | undefined)[] => [
        object,
        ...causes.map((cause) => cause.object),
        ...reads.map(({ query }) => parseOrText(query)),
        ...reads.flatMap(({ reply }) => listAt(parseOrText(reply), "items").map((item) => member(item, "metadata"))),
        ...writes.map(({ target }) => target),
        ...outcomes,
      ],
    );
    const names = refs.flatMap((ref) => ["apiVersion", "kind", "namespace", "name"].map((key) => member(ref, key)));
    return [...names.filter((name) => typeof name === "string"), ...this.secretKeys];
  }

  private isReconciled(object: Json | undefined): boolean {
    const { kind, name } = this.traces[0]!.object;
    return kindAndName(object) === `${kind}/${name}`;
  }

  private learnValues(trace: CallTrace): void {
    const { request, plan, reads, writes } = trace;
    const given = secretFieldsInAll([request, ...reads.map(({ reply }) => reply)]);
    const written = secretFieldsInAll([plan, ...writes.flatMap(({ before, after }) => [before, after])]);
    const config = this.declared
      .config(trace)
      .flatMap((path) => valuesAt(parseOrText(request ?? ""), ["config", ...path]));
    const keys = privateKeysOf(trace);
    for (const key of keys) this.privateKeys.add(key);
    const others = [...textsIn(config), ...randomValuesOf(trace), ...keys, ...responseValuesOf(trace)];
    for (const value of [...[...given, ...written].flatMap(secretValuesOf), ...others]) this.values.add(value);
    for (const { holder, key } of given)
      if (isObject(holder[key])) this.secretKeys.push(...Object.keys(holder[key]).filter(isKeyOfSecret));
    if (trace.sensitive || given.length + config.length + others.length > 0) this.sensitive.add(trace);
  }

  private learnDerivedPaths(plan: Json): void {
    const add = (object: Json | undefined, paths: string[]): void => {
      const key = kindAndName(object);
      this.derivedPaths.set(key, new Set([...(this.derivedPaths.get(key) ?? []), ...paths]));
    };
    for (const child of listAt(plan, "children")) add(member(child, "object"), leafPaths(member(child, "object")));
    for (const patch of listAt(plan, "patches")) add(member(patch, "target"), patchedPaths(member(patch, "body")));
  }
}
