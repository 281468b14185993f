// Checks what a module sends. Nothing in it is trusted.
import { InputError } from "../../base/errors.js";
import { isObject, type Json, member, parseJson, stringifyJson } from "../../base/json.js";
import { KEY_ALGORITHMS } from "../../base/keys.js";
import * as shape from "../../base/shape.js";
import { parseIndexedPath, parsePath } from "../../kube/paths.js";
import { type LabelSelector, parseLabelSelector } from "../../kube/selectors.js";
import type { Plan, PlannedChild, Query } from "./abi.js";
import { PluginError } from "./errors.js";

export const PLAN_LIMITS = {
  depth: 128,
  children: 10_000,
  /** Of the objects that `namespaces` stands for. The host prints and caches each. */
  copiedBytes: 128 * 2 ** 20,
  patches: 1_000,
  deletes: 1_000,
  requests: 100,
  requestCharacters: 2 ** 20,
  generatedKeys: 100,
  generatedLength: 4_096,
  events: 100,
  errors: 1_000,
  gauges: 5_000,
  /** Of all a plugin's objects on one replica. */
  pluginGauges: 20_000,
  gaugeLabels: 16,
  gaugeCharacters: 1_024,
  randomBytes: 4_096,
  newKeys: 32,
  /** Of `where`, of `select` and of `createOnlyPaths`. */
  paths: 100,
};

const { anyMap, anything, flag, listOf, mapOf, oneOf, record, refine, text } = shape;

export function atMost<T>(limit: number, item: shape.Shape<T>): shape.Shape<T[]> {
  const list = listOf(item);
  return (value, place) =>
    Array.isArray(value) && value.length > limit
      ? place.refuse(`${value.length} entries are more than the limit of ${limit}`)
      : list(value, place);
}

function between(least: number, most: number, number = shape.number): shape.Shape<number> {
  return (value, place) => {
    const found = number(value, place);
    return found >= least && found <= most ? found : place.refuse(`expected a number from ${least} to ${most}`);
  };
}

// It becomes a user name in a header, where a colon would name another account.
const accountPart = shape.matching(/^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/, "a lower-case DNS name");

function pathsParsedBy(parse: (path: string) => unknown): shape.Shape<string[]> {
  const path = refine(text, (written) => (parse(written), written));
  return atMost(PLAN_LIMITS.paths, path);
}

const paths = pathsParsedBy(parsePath);

const alphabet = refine(shape.matching(/^[ -~]{2,256}$/, "at least two printable ASCII characters"), (characters) => {
  if (new Set(characters).size < 2) throw new InputError("expected at least two different characters");
  return characters;
});

const generatedKey = record({}, { length: between(1, PLAN_LIMITS.generatedLength, shape.count), characters: alphabet });

const generate = refine(mapOf(generatedKey), (keys) => {
  const limit = PLAN_LIMITS.generatedKeys;
  if (Object.keys(keys).length > limit) throw new InputError(`it has more keys than the limit of ${limit}`);
  return keys;
});

const child = record(
  { object: anyMap },
  {
    cluster: text,
    namespaces: atMost(PLAN_LIMITS.children, shape.matching(/./, "a namespace")),
    keep: flag,
    createOnly: flag,
    createOnlyPaths: pathsParsedBy(parseIndexedPath),
    force: flag,
    adopt: flag,
    shared: flag,
    onRemoval: oneOf("delete", "orphan"),
    recreate: flag,
    generate,
  },
);

const target = record(
  { apiVersion: text, kind: text, name: text },
  { cluster: text, namespace: text, uid: text, resourceVersion: text },
);

const patch = refine(
  record(
    { target, body: anything },
    {
      type: oneOf("apply", "merge", "json"),
      subresource: shape.matching(/^[a-z]{1,63}$/, "a subresource, such as status"),
    },
  ),
  (checked) => {
    const { type, body } = checked;
    if (type !== "json" && !isObject(body)) throw new InputError("its body must be a map");
    if (type !== "json") return checked;
    if (!Array.isArray(body) || !body.every(isObject)) throw new InputError("its body must be a list of operations");
    if (checked.target.resourceVersion || body.some((operation) => member(operation, "op") === "test")) return checked;
    throw new InputError("a json patch needs the target's resourceVersion or a `test`, or it could be applied twice");
  },
);

const deletion = record({ target }, { propagation: oneOf("Background", "Foreground", "Orphan"), evict: flag });

const pod = record({ namespace: text, name: text });

const requestBody = refine(text, (body) => {
  const limit = PLAN_LIMITS.requestCharacters;
  if (body.length > limit) throw new InputError(`${body.length} characters are more than the limit of ${limit}`);
  return body;
});

const request = record(
  {
    name: shape.matching(/^[ -~]{1,253}$/, "a name of at most 253 ASCII characters"),
    endpoint: text,
    method: text,
    path: text,
  },
  { pod, headers: mapOf(text), body: requestBody, independent: flag, repeatAfter: between(1, 365 * 86_400) },
);

const event = record(
  { reason: shape.matching(/^[!-~][ -~]{0,127}$/, "a word of at most 128 ASCII characters") },
  { type: oneOf("Normal", "Warning"), message: text },
);

const plan = record(
  {},
  {
    children: atMost(PLAN_LIMITS.children, child),
    status: anyMap,
    patches: atMost(PLAN_LIMITS.patches, patch),
    deletes: atMost(PLAN_LIMITS.deletes, deletion),
    requests: atMost(PLAN_LIMITS.requests, request),
    events: atMost(PLAN_LIMITS.events, event),
    // See report/gauges.ts.
    metrics: anything,
    errors: atMost(PLAN_LIMITS.errors, text),
    requeueAfter: between(0, 365 * 86_400),
    hold: flag,
    prune: flag,
    executor: record({ namespace: accountPart, name: accountPart }),
  },
);

const objectQuery = record(
  { apiVersion: text, kind: text },
  {
    cluster: text,
    namespace: text,
    name: text,
    labelSelector: refine(anything, (selector) => (parseLabelSelector(selector as string | LabelSelector), selector)),
    where: (value: Json, place: shape.Place) => (paths(Object.keys(anyMap(value, place)), place), value),
    select: paths,
    owned: flag,
    optional: flag,
  },
);
const httpQuery = record(
  { http: record({ endpoint: text, path: text }, { pod, headers: mapOf(text), maxAge: between(1, 365 * 86_400) }) },
  { optional: flag },
);
const outcomesQuery = record({ outcomes: (value, place) => value === true || place.refuse("expected true") });
const randomQuery = record({ random: between(1, PLAN_LIMITS.randomBytes, shape.count) });
const keyQuery = record({
  function: record({ name: oneOf("crypto.generateKey"), algorithm: oneOf(...KEY_ALGORITHMS) }),
});

const query: shape.Shape<unknown> = (value, place) => {
  if (member(value, "http") !== undefined) return httpQuery(value, place);
  if (member(value, "outcomes") !== undefined) return outcomesQuery(value, place);
  if (member(value, "function") !== undefined) return keyQuery(value, place);
  return (member(value, "random") === undefined ? objectQuery : randomQuery)(value, place);
};

function checkValues(value: Json | undefined, depth: number): void {
  if (typeof value === "number" && !Number.isFinite(value)) throw new InputError("holds a number that is out of range");
  if (typeof value !== "object" || value === null) return;
  if (depth > PLAN_LIMITS.depth) throw new InputError(`is nested deeper than the limit of ${PLAN_LIMITS.depth}`);
  for (const inner of Array.isArray(value) ? value : Object.values(value)) checkValues(inner, depth + 1);
}

export function parseMessage(what: string, message: string, expected: shape.Shape<unknown>): unknown {
  let value: Json;
  try {
    value = parseJson(message);
    checkValues(value, 1);
  } catch (error) {
    if (error instanceof InputError) throw new PluginError("plan", `the ${what} ${error.message}`);
    if (error instanceof RangeError) throw new PluginError("plan", `the ${what} is nested too deeply`);
    // The parser's own message quotes the text, which may hold a Secret.
    const position = /position (\d+)/.exec(String(error))?.[1];
    throw new PluginError("plan", `the ${what} is not valid JSON${position ? ` at character ${position}` : ""}`);
  }
  try {
    // Starting below the top keeps out the allowance that files have for keys that start with `x-`.
    return expected(value, new shape.Place({ where: () => "" }, [what]));
  } catch (error) {
    throw error instanceof InputError ? new PluginError("plan", error.message) : error;
  }
}

/** The copies share all but their metadata, and each is what the plugin would have written for it alone. */
function expandNamespaces(children: PlannedChild[]): PlannedChild[] {
  let [count, bytes] = [0, 0];
  for (const { object, namespaces } of children) {
    count += namespaces?.length ?? 1;
    if (namespaces) bytes += namespaces.length * Buffer.byteLength(stringifyJson(object));
  }
  const refuse = (amount: string, limit: number): never => {
    throw new PluginError(
      "plan",
      `plan.children: with their namespaces, ${amount} are more than the limit of ${limit}`,
    );
  };
  if (count > PLAN_LIMITS.children) refuse(`${count} children`, PLAN_LIMITS.children);
  if (bytes > PLAN_LIMITS.copiedBytes) refuse(`${bytes} bytes`, PLAN_LIMITS.copiedBytes);
  return children.flatMap(({ namespaces, ...child }) => {
    const { object } = child;
    const copyIn = (namespace: string): PlannedChild => ({
      ...child,
      object: { ...object, metadata: { ...object.metadata, namespace } },
    });
    // Metadata that is not a map is refused later, as that child's own failure.
    return namespaces && isObject(object.metadata) ? namespaces.map(copyIn) : child;
  });
}

export function parsePlan(message: string): Plan {
  const parsed = parseMessage("plan", message, plan) as Plan;
  if (parsed.children?.some(({ namespaces }) => namespaces)) parsed.children = expandNamespaces(parsed.children);
  return parsed;
}

export function parseQuery(message: string): Query {
  return parseMessage("query", message, query) as Query;
}
