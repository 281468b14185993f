// Everything that leaves the recorder passes through here.
import { isObject, member, stringifyJson, type Json, type JsonObject } from "../../base/json.js";
import { holdsPrivateKey, replacePrivateKeys } from "../../base/keys.js";
import type { CallTrace, ReadTrace, RequestTrace, WriteTrace, HookTrace } from "../../engine/model/observer.js";
import type { GuestLog } from "../../sandbox/sandbox.js";
import { SecretMatcher } from "../../base/secret-matcher.js";
import { DEEPEST, mayHoldSecret, quotesSecret, secretFieldsIn } from "../../kube/secrets.js";
import {
  HTTP_CONTENT,
  HTTP_PATH,
  IDENTITY,
  NAMING,
  PLAN_IDENTITY,
  QUERY_IDENTITY,
  STATUS_STRUCTURE,
  STRUCTURE,
} from "./fields.js";
import { listAt, parseOrText, Sensitivity } from "./sensitivity.js";
import { StandIns } from "./stand-ins.js";

export const MASKED = "[masked]";
// So that a replayed plugin can still decode it.
const MASKED_BASE64 = Buffer.from(MASKED).toString("base64");
// The engine has already put the second into some messages.
const MASKS = [MASKED, "[redacted]"];
const LONGEST_MESSAGE = 10_000;

type Leaf = string | number | bigint | boolean;

interface Field {
  root: Json;
  at: string[];
  /** `at` without list positions. */
  keys: string[];
  value: Leaf;
}

/** True hides the value, and text takes its place. */
type Rule = (field: Field) => boolean | string;

/** Hides what one object's calls must not show. It knows them all, since a value outlives the call that met it. */
export class Mask {
  private readonly matcher: SecretMatcher;
  private readonly standIns: StandIns;
  private hidden = 0;
  private numbers: Map<Leaf, number> | undefined;

  constructor(private readonly sensitivity = new Sensitivity([])) {
    const { values, privateKeys } = sensitivity;
    this.standIns = new StandIns(privateKeys);
    this.matcher = new SecretMatcher(values, values.size > 0 ? [...MASKS, ...sensitivity.names()] : []);
  }

  /** Whether anything that it has given so far differs from what was recorded. */
  get used(): boolean {
    return this.hidden > 0;
  }

  /** While `show` runs, unequal values get unequal masks, `[masked 1]` and so on: enough to see that one changed. */
  numbering<T>(show: () => T): T {
    this.numbers = new Map();
    try {
      return show();
    } finally {
      this.numbers = undefined;
    }
  }

  /** A message, cut if it is long. */
  text(text: string): string {
    return this.withoutSecrets(text, LONGEST_MESSAGE);
  }

  request(trace: CallTrace): string | undefined {
    const paths = this.sensitivity.declared.config(trace).map((path) => ["config", ...path]);
    const hides = ({ root, at, keys, value }: Field): boolean =>
      at[0] === "object"
        ? this.isDerived(member(root, "object"), keys.slice(1), value)
        : paths.some((path) => path.every((step, index) => step === at[index]));
    return trace.request && this.json(trace.request, hides, true);
  }

  query(trace: CallTrace, query: string): string {
    return this.sensitivity.isSensitive(trace) ? this.outputOf(query, QUERY_IDENTITY) : this.json(query);
  }

  /** All of a query that no masked input can have changed. */
  queryShape(query: string): string {
    return this.allBut(query, QUERY_IDENTITY);
  }

  reply(trace: CallTrace, { query, reply, sensitive }: ReadTrace): string {
    const asked = parseOrText(query);
    const show = (hides: Rule): string => this.json(reply, hides, true);
    if (member(asked, "random") !== undefined) return show(() => true);
    if (member(asked, "function") !== undefined) return show(({ keys }) => keys[0] === "value");
    if (sensitive && member(asked, "kind") === undefined) return show((field) => this.httpContent(field, true));
    // A sensitive call's children were made from what it read.
    const whole = this.sensitivity.isSensitive(trace) && member(asked, "owned") === true;
    return show(({ root, at, keys: [first, ...keys], value }) => {
      if (first !== "items") return false;
      return whole ? !IDENTITY.test(keys.join(".")) : this.isDerived(listAt(root, first)[Number(at[1])], keys, value);
    });
  }

  plan(trace: CallTrace): string | undefined {
    if (trace.plan === undefined) return undefined;
    if (this.sensitivity.isSensitive(trace)) return this.outputOf(trace.plan, PLAN_IDENTITY, STATUS_STRUCTURE);
    return this.json(trace.plan, (field) => {
      if (field.at[0] !== "requests") return false;
      const endpoint = member(listAt(field.root, "requests")[Number(field.at[1])], "endpoint");
      return this.sensitivity.declared.endpoint(trace, String(endpoint)) && this.httpContent(field);
    });
  }

  /** A request is traced once it has ended, with a later call than the one that planned it. */
  sent({ request, outcome, sensitive }: RequestTrace): RequestTrace {
    const derived = this.sensitivity.anySensitive;
    const show = <T>(value: T): T => {
      const rule: Rule = (field) =>
        (derived && field.keys[0] === "path" && this.withoutQuery(field)) ||
        ((sensitive || derived) && this.httpContent(field));
      return parseOrText(this.json(stringifyJson(value), rule)) as T;
    };
    return { request: show(request), outcome: outcome && show(outcome), sensitive };
  }

  /** Likewise of a plan. */
  planShape(plan: string): string {
    return this.allBut(plan, PLAN_IDENTITY);
  }

  write(trace: CallTrace, write: WriteTrace): WriteTrace {
    const show = (text: string): string =>
      this.sensitivity.isSensitive(trace)
        ? this.allBut(text, IDENTITY, STATUS_STRUCTURE)
        : this.json(text, ({ root, keys, value }) => this.isDerived(root, keys, value));
    const { before, after } = write;
    const refusal = write.refusal && { ...write.refusal, message: this.text(write.refusal.message) };
    return { ...write, before: before && show(before), after: after && show(after), refusal };
  }

  logs(trace: CallTrace): GuestLog[] {
    return trace.logs.map(({ level, message }) => ({ level, message: this.prose(trace, message) }));
  }

  /** Why the call failed or waits, or a hook's reason for a denial. */
  message(trace: CallTrace | HookTrace): string | undefined {
    const isDenial = "hook" in trace && trace.hook.verdict === "denied";
    return trace.message && (isDenial ? this.prose(trace, trace.message) : this.text(trace.message));
  }

  /** Text that is wholly the plugin's. */
  prose(trace: CallTrace, text: string): string {
    return this.sensitivity.isSensitive(trace) ? this.hide(text) : this.text(text);
  }

  private isDerived(object: Json | undefined, keys: string[], value: Leaf): boolean {
    const path = keys.join(".");
    return typeof value !== "boolean" && this.sensitivity.isDerived(object, path) && !IDENTITY.test(path);
  }

  private hide(value: Leaf, base64 = false): string {
    const { numbers } = this;
    this.hidden++;
    if (!numbers) return base64 ? MASKED_BASE64 : MASKED;
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    return `[masked ${numbers.get(value)}]`;
  }

  private withoutSecrets(text: string, limit?: number): string {
    const hide = (secret: string): string => this.hide(secret);
    return this.matcher.replace(replacePrivateKeys(text, hide), hide, limit);
  }

  /** A body in JSON keeps its fields, as an object does, so that a replayed plugin can still parse it. */
  private httpContent({ keys, value }: Field, isInput = false): boolean | string {
    if (!HTTP_CONTENT.test(keys.join(".")) || value === "") return false;
    const isJson = keys.at(-1) === "body" && typeof parseOrText(String(value)) === "object";
    return !isJson || this.json(String(value), () => true, isInput);
  }

  /** A path says which resource is meant, as a name does. Its query string may hold anything. */
  private withoutQuery({ value }: Field): string {
    return this.withoutSecrets(String(value).replace(/(?<=\?).+/s, (query) => this.hide(query)));
  }

  /** A sensitive call's query or plan. */
  private outputOf(text: string, ...kept: RegExp[]): string {
    return this.json(text, (field) => {
      const path = field.keys.join(".");
      return HTTP_PATH.test(path) ? this.withoutQuery(field) : !kept.some((it) => it.test(path));
    });
  }

  private allBut(text: string, ...kept: RegExp[]): string {
    return this.json(text, ({ keys }) => !kept.some((it) => it.test(keys.join("."))));
  }

  /** Gives the very same text where there is nothing to hide. In a call's input, keys and certificates get stand-ins. */
  private json(text: string, hides: Rule = () => false, isInput = false): string {
    const root = parseOrText(text);
    const secretKeys = new Map<JsonObject, string[]>();
    for (const { holder, key } of mayHoldSecret(text) ? secretFieldsIn(root) : []) {
      secretKeys.set(holder, [...(secretKeys.get(holder) ?? []), key]);
    }
    const visit = (value: Json | undefined, at: string[], keys: string[], secretKey?: string): Json | undefined => {
      if (value === null || value === undefined) return value;
      if (typeof value !== "object") {
        const shown = secretKey !== undefined || quotesSecret(String(value)) || hides({ root, at, keys, value });
        if (typeof shown === "string") return shown;
        const standIns = isInput && !this.numbers ? this.standIns : undefined;
        const isKey = holdsPrivateKey(String(value)) || standIns?.belongsToKey(String(value));
        if (!shown && !isKey) return this.leaf(value, keys);
        const mask = this.hide(value, secretKey === "data" || keys.at(-1) === "base64");
        return standIns?.of(String(value)) ?? mask;
      }
      if (at.length > DEEPEST) return this.hide("");
      if (!isObject(value))
        return value.map((item, index) => visit(item, [...at, `${index}`], keys, secretKey) ?? null);
      const entries = Object.entries(value).map(([key, item]) => {
        const within = secretKey ?? (secretKeys.get(value)?.includes(key) ? key : undefined);
        return [STRUCTURE.has(key) ? key : this.withoutSecrets(key), visit(item, [...at, key], [...keys, key], within)];
      });
      return Object.fromEntries(entries) as JsonObject;
    };
    const before = this.hidden;
    const shown = visit(root, [], []);
    return this.hidden === before ? text : stringifyJson(shown);
  }

  private leaf(value: Leaf, keys: string[]): Leaf {
    if (typeof value === "boolean" || NAMING.test(keys.join("."))) return value;
    const shown = this.withoutSecrets(String(value));
    return shown === String(value) ? value : shown;
  }
}
