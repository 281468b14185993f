import { Cursor } from "./cursor";
import { Json } from "./json/value";
import { isLabelKey, isLabelValue } from "./names";
import { Result } from "./result";

class Requirement {
  constructor(
    readonly key: string,
    readonly operator: string,
    readonly values: string[],
    /** `<` or `>`, which only a selector's text form has. */
    private compares: bool = false,
  ) {}

  /** What is wrong with it, or "". */
  check(): string {
    const operator = this.operator;
    if (!isLabelKey(this.key)) return `"${this.key}" is not a label key`;
    for (let i = 0; i < this.values.length; i++) {
      if (!isLabelValue(this.values[i])) return `"${this.values[i]}" is not a label value`;
    }
    if (this.compares) return isInt64(this.values[0]) ? "" : `"${this.key}" can only be compared with an integer`;
    if (operator == "In" || operator == "NotIn") return this.values.length > 0 ? "" : `${operator} needs values`;
    if (operator == "Exists" || operator == "DoesNotExist") {
      return this.values.length == 0 ? "" : `${operator} takes no values`;
    }
    return `"${operator}" is not one of In, NotIn, Exists and DoesNotExist`;
  }

  matches(labels: Json): bool {
    const label = labels.get(this.key);
    if (this.compares) {
      if (!isInt64(label.asString())) return false;
      const actual = i64.parse(label.asString(), 10);
      const bound = i64.parse(this.values[0], 10);
      return this.operator == ">" ? actual > bound : actual < bound;
    }
    if (this.values.length == 0) return label.exists == (this.operator == "Exists");
    return (label.exists && this.values.includes(label.asString())) == (this.operator == "In");
  }
}

/** A label selector, to match inside the plugin, or to check one that a user wrote before a query fails on it. */
export class Selector {
  private constructor(private requirements: Requirement[] | null) {}

  /** From a LabelSelector. As in Kubernetes, `{}` matches all; a missing, null or invalid one matches nothing. */
  static from(selector: Json): Result<Selector> {
    if (!selector.exists || selector.isNull) return new Result(new Selector(null));
    if (!selector.isObject) return Selector.invalid("it must be an object");
    const labels = selector.get("matchLabels");
    const expressions = selector.get("matchExpressions");
    if (!labels.isObject && !isUnset(labels)) return Selector.invalid("matchLabels must be an object");
    if (!expressions.isArray && !isUnset(expressions)) return Selector.invalid("matchExpressions must be a list");
    // A misspelt key would otherwise select everything.
    if (selector.length != <i32>labels.exists + <i32>expressions.exists) {
      return Selector.invalid("its only keys are matchLabels and matchExpressions");
    }
    const requirements: Requirement[] = [];
    const keys = labels.keys();
    for (let i = 0; i < keys.length; i++) {
      if (!labels.get(keys[i]).isString) return Selector.invalid(`the value of "${keys[i]}" must be a string`);
      requirements.push(new Requirement(keys[i], "In", [labels.get(keys[i]).asString()]));
    }
    for (let i = 0; i < expressions.length; i++) {
      const expression = expressions.item(i);
      const values = expression.get("values").asStrings();
      if (values.length != expression.get("values").length) return Selector.invalid("values must be strings");
      requirements.push(
        new Requirement(expression.get("key").asString(), expression.get("operator").asString(), values),
      );
    }
    return Selector.checked(requirements);
  }

  /** From text such as "tier=web,team in (a,b),!legacy,size>2". "" matches all. */
  static parse(text: string): Result<Selector> {
    const cursor = new Cursor(text);
    const requirements: Requirement[] = [];
    cursor.skipSpaces();
    if (cursor.done) return Selector.checked(requirements);
    do {
      const requirement = readRequirement(cursor);
      if (!requirement) return Selector.invalid(`cannot read "${text}"`);
      requirements.push(requirement);
      cursor.skipSpaces();
    } while (cursor.take(","));
    return cursor.done ? Selector.checked(requirements) : Selector.invalid(`cannot read "${text}"`);
  }

  matches(labels: Json): bool {
    const requirements = this.requirements;
    if (!requirements) return false;
    for (let i = 0; i < requirements.length; i++) if (!requirements[i].matches(labels)) return false;
    return true;
  }

  private static checked(requirements: Requirement[]): Result<Selector> {
    for (let i = 0; i < requirements.length; i++) {
      const error = requirements[i].check();
      if (error.length > 0) return Selector.invalid(error);
    }
    return new Result(new Selector(requirements));
  }

  private static invalid(reason: string): Result<Selector> {
    return new Result(new Selector(null), `invalid label selector: ${reason}`);
  }
}

function isUnset(value: Json): bool {
  return !value.exists || value.isNull;
}

/** A label value cannot start with a sign. */
function isInt64(text: string): bool {
  const cursor = new Cursor(text);
  while (cursor.take("0"));
  const digits = cursor.digits();
  if (text.length == 0 || !cursor.done) return false;
  return digits.length < 19 || (digits.length == 19 && digits <= "9223372036854775807");
}

function readRequirement(cursor: Cursor): Requirement | null {
  cursor.skipSpaces();
  if (cursor.take("!")) return new Requirement(readWord(cursor), "DoesNotExist", []);
  const key = readWord(cursor);
  if (cursor.take("!=")) return new Requirement(key, "NotIn", [readWord(cursor)]);
  if (cursor.take("==") || cursor.take("=")) return new Requirement(key, "In", [readWord(cursor)]);
  if (cursor.take(">")) return new Requirement(key, ">", [readWord(cursor)], true);
  if (cursor.take("<")) return new Requirement(key, "<", [readWord(cursor)], true);
  const operator = readWord(cursor);
  if (operator.length == 0) return new Requirement(key, "Exists", []);
  if ((operator != "in" && operator != "notin") || !cursor.take("(")) return null;
  const values: string[] = [];
  do values.push(readWord(cursor));
  while (cursor.take(","));
  return cursor.take(")") ? new Requirement(key, operator == "in" ? "In" : "NotIn", values) : null;
}

function readWord(cursor: Cursor): string {
  cursor.skipSpaces();
  const word = cursor.until("=!(),<> \t\r\n");
  cursor.skipSpaces();
  return word;
}
