// What a new certificate says of its subject, from the words in which x509-fields.ts describes one.
import { isIP } from "node:net";
import { AsnConvert, BitString, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { InputError } from "../../base/errors.js";
import { LIMITS } from "../limits.js";
import type { Arguments } from "./library.js";
import { ATTRIBUTES, EXTENDED_USAGES, KEY_USAGES } from "./x509-fields.js";

const OID = /^([01]\.[1-3]?\d|2\.(0|[1-9]\d{0,8}))(\.(0|[1-9]\d{0,14})){0,30}$/;
const ASCII = /^[!-~]+$/;
const PRINTABLE = ["printableString", /^[A-Za-z0-9 '()+,./:=?-]+$/] as const;
const IA5 = ["ia5String", ASCII] as const;
/** The attributes that are not in UTF-8: a serial number, a country, an e-mail address and a domain component. */
const STRING_TYPES: Record<string, readonly [string, RegExp]> = {
  "2.5.4.5": PRINTABLE,
  "2.5.4.6": [PRINTABLE[0], /^[A-Za-z]{2}$/],
  "1.2.840.113549.1.9.1": IA5,
  "0.9.2342.19200300.100.1.25": IA5,
};
// Kubernetes and cert-manager take these words too.
const SYNONYMS = new Map([
  ["signing", "digital signature"],
  ["s/mime", "email protection"],
]);

const ALT_NAMES: [list: string, field: string, isValid: (text: string) => boolean, expected: string][] = [
  ["dnsNames", "dNSName", (text) => /^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(text), "a DNS name in ASCII"],
  ["ipAddresses", "iPAddress", (text) => isIP(text) > 0 && !text.includes("%"), "an IP address"],
  ["emailAddresses", "rfc822Name", (text) => ASCII.test(text) && /.@./.test(text), "an e-mail address in ASCII"],
  ["uris", "uniformResourceIdentifier", (text) => ASCII.test(text) && URL.canParse(text), "an absolute URI in ASCII"],
];

const oidOf = (word: string, known: Record<string, string>): string | undefined =>
  Object.keys(known).find((oid) => known[oid] === word) ?? OID.exec(word)?.[0];

function checkCount(what: string, { length }: unknown[]): void {
  if (length <= LIMITS.certificateNames) return;
  throw new InputError(`there are too many ${what}: the limit is ${LIMITS.certificateNames}`);
}

export function extension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

export function nameOf(attributes: [string, string[]][]): x509.Name {
  const pairs = attributes.flatMap(([name, texts]) => texts.map((text) => [name, text] as const));
  checkCount("attributes in the subject", pairs);
  const relativeNames = pairs.map(([name, text]) => {
    const type = oidOf(name, ATTRIBUTES);
    if (!type)
      throw new InputError(`a subject's attribute must be an OID, or one of ${Object.values(ATTRIBUTES).join(", ")}`);
    const [field, valid] = STRING_TYPES[type] ?? ["utf8String", /^[^\p{Cc}\p{Cs}]+$/u];
    if (!valid.test(text)) throw new InputError(`the subject's ${name} is empty, or not valid for that attribute`);
    const value = new x509.AttributeValue({ [field]: text });
    return new x509.RelativeDistinguishedName([new x509.AttributeTypeAndValue({ type, value })]);
  });
  return new x509.Name(relativeNames);
}

function altNamesOf(args: Arguments): x509.GeneralName[] {
  return ALT_NAMES.flatMap(([list, field, isValid, expected]) => {
    const texts = args.has(list) ? args.strings(list) : [];
    checkCount(list, texts);
    return texts.map((text, index) => {
      if (!isValid(text)) throw new InputError(`${list}[${index}] is not ${expected}`);
      // The library misreads an IPv6 address that ends in dotted numbers.
      const plain =
        field === "iPAddress" && isIP(text) === 6 ? new URL(`http://[${text}]`).hostname.slice(1, -1) : text;
      return new x509.GeneralName({ [field]: plain });
    });
  });
}

function keyUsageOf(words: string[]): BitString {
  const bits = words.map((word) => KEY_USAGES.indexOf(word));
  const last = Math.max(...bits);
  const bytes = new Uint8Array((last >> 3) + 1);
  for (const bit of bits) bytes[bit >> 3]! |= 0x80 >> (bit & 7);
  return new BitString(bytes.buffer, 7 - (last & 7));
}

function usageExtensions(stated: string[], isCA: boolean): x509.Extension[] {
  checkCount("usages", stated);
  const words = stated.map((word) => SYNONYMS.get(word) ?? word);
  if (!isCA && words.includes("cert sign")) throw new InputError('only a CA may have the usage "cert sign"');
  const purposes = words.flatMap((word, index) => {
    const oid = KEY_USAGES.includes(word) ? [] : oidOf(word, EXTENDED_USAGES);
    if (!oid) throw new InputError(`usages[${index}] is neither an OID nor a usage such as "server auth"`);
    return oid;
  });
  const keyUsages = words.filter((word) => KEY_USAGES.includes(word));
  if (keyUsages.length === 0) keyUsages.push("digital signature", ...(isCA ? ["crl sign"] : []));
  if (isCA) keyUsages.push("cert sign");
  const extensions = [extension(x509.id_ce_keyUsage, keyUsageOf(keyUsages), true)];
  const extended = new x509.ExtendedKeyUsage([...new Set(purposes)]);
  return purposes.length > 0 ? [...extensions, extension(x509.id_ce_extKeyUsage, extended)] : extensions;
}

export function grantedExtensions(args: Arguments, subject: x509.Name, isCA: boolean): x509.Extension[] {
  const names = new x509.SubjectAlternativeName(altNamesOf(args));
  if (subject.length + names.length === 0) throw new InputError("a certificate needs a subject or another name");
  return [
    ...usageExtensions(args.has("usages") ? args.strings("usages") : [], isCA),
    extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: isCA }), true),
    // RFC 5280 has it critical where it alone names the subject.
    ...(names.length > 0 ? [extension(x509.id_ce_subjectAltName, names, subject.length === 0)] : []),
  ];
}
