// What certificates and requests have in common, under the names that Kubernetes uses.
import { isIP } from "node:net";
import { AsnConvert } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { InputError } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";

export const ATTRIBUTES: Record<string, string> = {
  "2.5.4.3": "CN",
  "2.5.4.5": "SERIALNUMBER",
  "2.5.4.6": "C",
  "2.5.4.7": "L",
  "2.5.4.8": "ST",
  "2.5.4.9": "STREET",
  "2.5.4.10": "O",
  "2.5.4.11": "OU",
  "2.5.4.17": "POSTALCODE",
};

// The values of a CertificateSigningRequest's `spec.usages`. Key usages are in the order of their bits.
export const KEY_USAGES = [
  "digital signature",
  "content commitment",
  "key encipherment",
  "data encipherment",
  "key agreement",
  "cert sign",
  "crl sign",
  "encipher only",
  "decipher only",
];
export const EXTENDED_USAGES: Record<string, string> = {
  "2.5.29.37.0": "any",
  "1.3.6.1.5.5.7.3.1": "server auth",
  "1.3.6.1.5.5.7.3.2": "client auth",
  "1.3.6.1.5.5.7.3.3": "code signing",
  "1.3.6.1.5.5.7.3.4": "email protection",
  "1.3.6.1.5.5.7.3.5": "ipsec end system",
  "1.3.6.1.5.5.7.3.6": "ipsec tunnel",
  "1.3.6.1.5.5.7.3.7": "ipsec user",
  "1.3.6.1.5.5.7.3.8": "timestamping",
  "1.3.6.1.5.5.7.3.9": "ocsp signing",
  "1.3.6.1.4.1.311.10.3.3": "microsoft sgc",
  "2.16.840.1.113730.4.1": "netscape sgc",
};

/** Every value of each attribute, in order. An attribute with no short name is under its OID. */
export function describeName(name: x509.Name): Record<string, string[]> {
  const attributes: Record<string, string[]> = {};
  for (const relativeName of name) {
    for (const { type, value } of relativeName) (attributes[ATTRIBUTES[type] ?? type] ??= []).push(value.toString());
  }
  return attributes;
}

function describeAltNames(names: x509.GeneralName[]): JsonObject {
  const lists: Record<"dnsNames" | "ipAddresses" | "emailAddresses" | "uris" | "otherNames", string[]> = {
    dnsNames: [],
    ipAddresses: [],
    emailAddresses: [],
    uris: [],
    otherNames: [],
  };
  // Every name goes into some list, so that an approver cannot overlook one.
  for (const name of names) {
    if (name.dNSName !== undefined) lists.dnsNames.push(name.dNSName);
    else if (name.iPAddress !== undefined) lists.ipAddresses.push(name.iPAddress);
    else if (name.rfc822Name !== undefined) lists.emailAddresses.push(name.rfc822Name);
    else if (name.uniformResourceIdentifier !== undefined) lists.uris.push(name.uniformResourceIdentifier);
    else if (name.otherName) lists.otherNames.push(`otherName:${name.otherName.typeId}`);
    else if (name.registeredID) lists.otherNames.push(`registeredID:${name.registeredID}`);
    else
      lists.otherNames.push(name.directoryName ? "directoryName" : name.ediPartyName ? "ediPartyName" : "x400Address");
  }
  if (!lists.ipAddresses.every((address) => isIP(address))) throw new InputError("an IP address has the wrong length");
  return lists;
}

export function describeExtensions(extensions: x509.Extension[]): JsonObject {
  const values = new Map(extensions.map(({ extnID, extnValue }) => [extnID, extnValue]));
  // An approver and a signer could each read a different one.
  if (values.size < extensions.length) throw new InputError("an extension is given twice");
  function read<T>(id: string, type: new () => T): T | undefined {
    const value = values.get(id);
    return value && AsnConvert.parse(value, type);
  }
  const bits = read(x509.id_ce_keyUsage, x509.KeyUsage)?.value;
  const extended = read(x509.id_ce_extKeyUsage, x509.ExtendedKeyUsage) ?? [];
  const isSet = (bit: number): boolean => ((new Uint8Array(bits ?? [])[bit >> 3] ?? 0) & (0x80 >> (bit & 7))) !== 0;
  return {
    ...describeAltNames(read(x509.id_ce_subjectAltName, x509.SubjectAlternativeName) ?? []),
    usages: [...KEY_USAGES.filter((_, bit) => isSet(bit)), ...Array.from(extended, (id) => EXTENDED_USAGES[id] ?? id)],
    isCA: read(x509.id_ce_basicConstraints, x509.BasicConstraints)?.cA ?? false,
    extensions: [...values.keys()],
  };
}
