import { InputError } from "../base/errors.js";
import { isObject, member, type Json } from "../base/json.js";

export type LabelSelector = {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
};
export type Requirement = {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  values: string[];
};
export type FieldRequirement = { field: string; equal: boolean; value: string };

const NAME = /^[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$/;
const DNS_LABEL = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/;
const TOKEN = /!=|==|[=!<>(),]|[^ \t\r\n=!<>(),]+/g;
const SYMBOL = /^[=!<>(),]/;
const COMPARISONS = new Map<string, Requirement["operator"]>([
  ["=", "In"],
  ["==", "In"],
  ["!=", "NotIn"],
  [">", "Gt"],
  ["<", "Lt"],
]);
const OBJECT_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"];

type Refuse = (problem: string) => never;

export function parseLabelSelector(selector: string | LabelSelector): Requirement[] {
  const refuse: Refuse = (problem) => {
    const quoted = typeof selector === "string" ? ` ${JSON.stringify(selector)}` : "";
    throw new InputError(`invalid label selector${quoted}: ${problem}`);
  };
  const requirements = typeof selector === "string" ? fromText(selector, refuse) : fromObject(selector, refuse);
  for (const { key, operator, values } of requirements) {
    if (!isLabelKey(key)) refuse(`${JSON.stringify(key)} is not a label key`);
    for (const value of values) {
      if (typeof value !== "string") refuse(`a value of "${key}" is not a string`);
      if (value !== "" && !NAME.test(value)) refuse(`${JSON.stringify(value)} is not a label value`);
      if ((operator === "Gt" || operator === "Lt") && integerOf(value) === undefined) {
        refuse(`"${key}" can only be compared with an integer`);
      }
    }
  }
  return requirements;
}

function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  if (!NAME.test(key.slice(slash + 1))) return false;
  const prefixParts = key.slice(0, slash).split(".");
  return slash < 0 || (slash <= 253 && prefixParts.every((part) => DNS_LABEL.test(part)));
}

function fromText(text: string, refuse: Refuse): Requirement[] {
  const tokens: string[] = text.match(TOKEN) ?? [];
  let at = 0;
  const take = (symbol: string): boolean => tokens[at] === symbol && ++at > 0;
  const word = (): string => (SYMBOL.test(tokens[at] ?? ",") ? "" : tokens[at++]!);
  const expected = (what: string): never =>
    refuse(`expected ${what}, found ${at < tokens.length ? JSON.stringify(tokens[at]) : "the end"}`);

  const requirement = (): Requirement => {
    const negated = take("!");
    const key = word() || expected("a label key");
    if (negated || (tokens[at] ?? ",") === ",")
      return { key, operator: negated ? "DoesNotExist" : "Exists", values: [] };
    const comparison = COMPARISONS.get(tokens[at]!);
    if (comparison) {
      at++;
      return { key, operator: comparison, values: [word()] };
    }
    const operator = take("in") ? "In" : take("notin") ? "NotIn" : expected("=, !=, <, >, in or notin");
    if (!take("(")) expected('"("');
    const values = [word()];
    while (take(",")) values.push(word());
    if (!take(")")) expected('"," or ")"');
    return { key, operator, values };
  };

  if (tokens.length === 0) return [];
  const requirements = [requirement()];
  while (take(",")) requirements.push(requirement());
  if (at < tokens.length) expected('","');
  return requirements;
}

function fromObject(selector: unknown, refuse: Refuse): Requirement[] {
  if (!isObject(selector)) refuse("it must be a string or an object");
  // A mistyped key would otherwise select everything.
  const stray = Object.keys(selector).find((key) => key !== "matchLabels" && key !== "matchExpressions");
  if (stray !== undefined) refuse(`unknown key ${JSON.stringify(stray)}; use matchLabels or matchExpressions`);
  const labels = selector.matchLabels ?? {};
  const expressions = selector.matchExpressions ?? [];
  if (!isObject(labels)) refuse("matchLabels must be a map");
  if (!Array.isArray(expressions)) refuse("matchExpressions must be a list");

  const requirements = Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  for (const expression of expressions) {
    const key = member(expression, "key");
    const operator = member(expression, "operator");
    const values = member(expression, "values") ?? [];
    if (typeof key !== "string") refuse("each expression needs a key");
    if (typeof operator !== "string" || !OBJECT_OPERATORS.includes(operator)) {
      refuse(`the operator for ${JSON.stringify(key)} must be one of ${OBJECT_OPERATORS.join(", ")}`);
    }
    const needsValues = operator === "In" || operator === "NotIn";
    if (!Array.isArray(values) || needsValues !== values.length > 0) {
      refuse(`${operator} on ${JSON.stringify(key)} ${needsValues ? "needs a list of values" : "takes no values"}`);
    }
    requirements.push({ key, operator, values });
  }
  return requirements as Requirement[];
}

function integerOf(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^\d+$/.test(text)) return undefined;
  const value = BigInt(text);
  return value < 2n ** 63n ? value : undefined;
}

export function matchesLabels(requirements: Requirement[], labels: Record<string, string> | undefined): boolean {
  for (const requirement of requirements) {
    if (!satisfies(requirement, member(labels, requirement.key) as string | undefined)) return false;
  }
  return true;
}

function satisfies({ operator, values }: Requirement, value: string | undefined): boolean {
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  if (operator === "In") return values.includes(value);
  if (operator === "NotIn") return !values.includes(value);
  if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists";
  const number = integerOf(value);
  if (number === undefined) return false;
  return operator === "Gt" ? number > BigInt(values[0]!) : number < BigInt(values[0]!);
}

export function parseFieldSelector(text: string): FieldRequirement[] {
  const terms: string[] = text.match(/(?:\\.?|[^\\,])+/gs) ?? [];
  return terms.map((term) => {
    const [, field, operator, value] = /^([^=!\\]+)(!=|==|=)((?:\\[\\,=]|[^\\=])*)$/.exec(term) ?? [];
    if (field === undefined || value === undefined) {
      const problem = `${JSON.stringify(term)} is not field=value or field!=value (in a value, write \\\\, \\, and \\=)`;
      throw new InputError(`invalid field selector ${JSON.stringify(text)}: ${problem}`);
    }
    return { field, equal: operator !== "!=", value: value.replace(/\\(.)/g, "$1") };
  });
}

// The server compares the text of a field's zero value where the JSON leaves the field out.
const ZERO_VALUES = new Map([
  ["spec.unschedulable", "false"],
  ["spec.hostNetwork", "false"],
  ["status.replicas", "0"],
]);

export function matchesFields(requirements: FieldRequirement[], object: Json): boolean {
  return requirements.every(({ field, equal, value }) => {
    const found = field.split(".").reduce<Json | undefined>(member, object) ?? ZERO_VALUES.get(field) ?? "";
    return (typeof found !== "object" && String(found) === value) === equal;
  });
}

export function nameSelector(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}
