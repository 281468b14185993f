// Recognises Secrets in JSON. It is lenient, since a manifest that the server refuses for a slip still holds the value.
import { distance } from "fastest-levenshtein";
import { isObject, member, parseJson, type Json, type JsonObject } from "../base/json.js";

/** A plan that the engine refused can be nested deeply enough to overflow the stack. */
export const DEEPEST = 200;

const LONGEST_TELLING_KEY = 20;
const REMEMBERED_KEYS = 2_000;

const SECRET_KIND = /^\s*(\S+\/)?secret(s|list)?(\.\S+)?\s*$/i;
const SECRET_TYPE = /^\s*(opaque|(bootstrap\.)?kubernetes\.io\/[\w-]+)\s*$/i;
const STRING_DATA = /^\s*string[-_ ]?data\s*$/i;
const PUBLIC_KEY = /^(apiVersion|kind|name|namespace|type|immutable)$/i;
const METADATA_KEY =
  /^(name|generateName|namespace|uid|selfLink|resourceVersion|generation|(crea|dele)tionTimestamp|deletionGracePeriodSeconds)$/;
const METADATA_LIST = /^(ownerReferences|finalizers|managedFields)$/;
const LABEL_VALUE = /^[\w.-]{0,63}$/;
// In JSON or YAML.
const QUOTED_KIND = /\bkind\\*["']?\s*:\s*\\*["']?([\w/]+)/gi;
const QUOTED_DATA = /data\\*["']?\s*:/i;
const QUOTED_STRING_DATA = /string[-_]?data\\*["']?\s*:/i;

/** All that lies under `holder[key]` is secret. */
export interface SecretField {
  holder: JsonObject;
  key: string;
}

function isNear(text: unknown, word: string, slips: number): boolean {
  if (typeof text !== "string" || text.length > 2 * word.length) return false;
  const typed = text.trim().toLowerCase();
  if (Math.abs(typed.length - word.length) > slips) return false;
  const isShuffled = typed.length === word.length && [...word].every((letter) => typed.includes(letter));
  return (isShuffled && sorted(typed) === sorted(word)) || distance(typed, word) <= slips;
}

const sorted = (text: string): string => [...text].sort().join("");
const isDataKey = (key: string): boolean => isNear(key, "data", 1) || isNear(key, "stringdata", 2);
const isPlain = (value: Json | undefined): boolean => typeof value !== "object" || value === null;
const namesSecret = (kind: unknown): boolean => SECRET_KIND.test(String(kind)) || isNear(kind, "secret", 2);

const isFrameKey = (key: string): boolean => isNear(key, "metadata", 2) || key === "items";

const telling = new Map<string, boolean>();

/** An object with no such key is neither a Secret nor a patch. A reconcile that logs asks this of every key it was given. */
function isTelling(key: string): boolean {
  if (key.length > LONGEST_TELLING_KEY) return false;
  if (telling.size > REMEMBERED_KEYS) telling.clear();
  if (!telling.has(key)) telling.set(key, isDataKey(key) || isFrameKey(key) || key === "target");
  return telling.get(key)!;
}

/** Any other key may be a value that ran into it, as in `{password:swordfish}`. */
export const isKeyOfSecret = (key: string): boolean => /^[\w.-]*$/.test(key);

function valueNear(object: JsonObject, key: string): Json | undefined {
  const value = object[key] ?? Object.entries(object).find(([typed]) => isNear(typed, key.toLowerCase(), 1))?.[1];
  return isPlain(value) ? value : undefined;
}

/** Whether it is meant as a Secret's manifest. A reference to a Secret has its kind, but no content. */
function isSecretManifest(object: JsonObject): boolean {
  const { metadata } = object;
  const keys = isObject(metadata) ? [...Object.keys(object), ...Object.keys(metadata)] : Object.keys(object);
  const hasData = keys.some(isDataKey);
  if (!hasData && !keys.some(isFrameKey)) return false;
  const [kind, apiVersion] = ["kind", "apiVersion"].map((key) => valueNear(object, key));
  if (SECRET_KIND.test(String(kind))) return true;
  // A custom kind may have any name and any field.
  if (/\..*\//.test(String(apiVersion))) return false;
  if (namesSecret(kind ?? member(metadata, "kind"))) return true;
  if (hasData && SECRET_TYPE.test(String(valueNear(object, "type")))) return true;
  // Of the built-in kinds, only these two have data too.
  const isManifest = apiVersion !== undefined || member(metadata, "name") !== undefined;
  return hasData && isManifest && kind !== "ConfigMap" && kind !== "ControllerRevision";
}

function fieldsOf(
  holder: Json | undefined,
  isSecret: (key: string, value: Json | undefined) => boolean,
): SecretField[] {
  if (!isObject(holder)) return [];
  return Object.keys(holder)
    .filter((key) => isSecret(key, holder[key]))
    .map((key) => ({ holder, key }));
}

/** Of an object that is known to be a Secret, or a merge patch to one. Content that is indented wrongly lands in its metadata. */
export function fieldsOfSecret(secret: JsonObject): SecretField[] {
  const { metadata } = secret;
  const isTextMap = (map: Json | undefined): boolean =>
    !map || (isObject(map) && Object.entries(map).every(([key, value]) => isPlain(value) && !isDataKey(key)));
  const isMetadata = (key: string, value: Json | undefined): boolean => {
    if (key === "labels" || key === "annotations") return isTextMap(value);
    return METADATA_LIST.test(key) || (METADATA_KEY.test(key) && isPlain(value));
  };
  return [
    ...fieldsOf(
      secret,
      (key, value) => !(key === "metadata" ? isObject(value) : PUBLIC_KEY.test(key) && isPlain(value)),
    ),
    ...fieldsOf(metadata, (key, value) => !isMetadata(key, value)),
    // Without its line `data:`, content continues the labels. The server quotes one that it refuses.
    ...fieldsOf(member(metadata, "labels"), (_key, value) => !LABEL_VALUE.test(String(value))),
  ];
}

function fieldsOfPatch(body: Json | undefined): SecretField[] {
  if (isObject(body)) return fieldsOfSecret(body);
  const operations = Array.isArray(body) ? body.filter(isObject) : [];
  return operations
    .filter(({ path }) => !String(path).startsWith("/metadata/"))
    .map((holder) => ({ holder, key: "value" }));
}

/** In Secrets and in patches to them, at any depth: a workload can carry a Secret as a manifest. */
export function secretFieldsIn(root: Json | undefined): SecretField[] {
  const found: SecretField[][] = [];
  const strays: SecretField[][] = [];
  let hasEmptySecret = false;
  const visit = (value: Json | undefined, depth: number): void => {
    if (isPlain(value) || depth > DEEPEST) return;
    for (const item of Object.values(value!)) visit(item, depth + 1);
    if (!isObject(value) || !Object.keys(value).some(isTelling)) return;
    if (isSecretManifest(value)) {
      found.push(fieldsOfSecret(value));
      hasEmptySecret ||= found.at(-1)!.every(({ holder, key }) => !holder[key]);
    } else {
      found.push(fieldsOf(value, (key) => STRING_DATA.test(key)));
      if (value.kind === undefined) strays.push(fieldsOf(value, isDataKey));
    }
    if (SECRET_KIND.test(String(member(value.target, "kind")))) found.push(fieldsOfPatch(value.body));
  };
  visit(root, 0);
  // With a dash too many or too little indentation, a Secret's data lies beside it.
  return [...found, ...(hasEmptySecret ? strays : [])].flat();
}

/** False means that there is no need to parse this JSON. */
export function mayHoldSecret(text: string): boolean {
  const hasKind = (): boolean => [...text.matchAll(QUOTED_KIND)].some(([, kind]) => namesSecret(kind));
  return /secret|opaque|(?<!meta)data[^"]{0,2}"\s*:|\\u00/i.test(text) || hasKind();
}

/** Text with a Secret inside, such as kubectl's last-applied annotation, a manifest in YAML, or a plan that was cut short. */
export function quotesSecret(text: string): boolean {
  if (!QUOTED_DATA.test(text)) return false;
  if (QUOTED_STRING_DATA.test(text) || [...text.matchAll(QUOTED_KIND)].some(([, kind]) => namesSecret(kind)))
    return true;
  try {
    return secretFieldsIn(parseJson(text)).length > 0;
  } catch {
    return false;
  }
}

export function textsIn(value: Json | undefined, depth = 0): string[] {
  if (value === undefined || value === null || typeof value === "boolean" || depth > DEEPEST) return [];
  return typeof value === "object" ? Object.values(value).flatMap((item) => textsIn(item, depth + 1)) : [String(value)];
}

/** Each value as it is written, and decoded unless it is known to be plain. */
export function secretValuesOf({ holder, key }: SecretField): string[] {
  const content = member(holder, key);
  const values = textsIn(content);
  const runOn = [key, ...(isObject(content) ? Object.keys(content) : [])].filter((it) => !isKeyOfSecret(it));
  const decoded = STRING_DATA.test(key) ? [] : values.map((value) => Buffer.from(value, "base64").toString());
  return [...values, ...decoded, ...runOn];
}
