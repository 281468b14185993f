// Masks for keys and certificates. They say just enough for `replay` to put throw-away ones in their place.
import { createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import { KEY_ALGORITHMS, type KeyAlgorithm, publicPem } from "../../base/keys.js";

const BLOCK = /-----BEGIN ([A-Z ]{1,32})-----[\w\s+/=]+-----END \1-----/g;
// A bundle of roots would take long to read here, and to make again there.
const MOST_BLOCKS = 8;

/** Its groups are what it stands for, the key's algorithm and number, and a certificate's times. */
export const STAND_IN = new RegExp(
  `\\[masked (private key|public key|certificate|CA certificate): (${KEY_ALGORITHMS.join("|")}) key (\\d+)(?:, (\\S+) to (\\S+))?\\]\\n?`,
  "g",
);

/** The nearest one that can be generated. */
function algorithmOf({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject): KeyAlgorithm {
  if (type === "ec") return details?.namedCurve === "prime256v1" ? "ecdsa-p256" : "ecdsa-p384";
  return KEY_ALGORITHMS.find((it) => it === type || it === `rsa-${details?.modulusLength}`) ?? "rsa-2048";
}

/** Keys are numbered, so that a certificate's stand-in fits its key's, and no other. */
export class StandIns {
  private readonly numbers = new Map<string, number>();
  /** The private keys have the numbers up to this one. */
  private known: number | undefined;

  constructor(private readonly privateKeys: Set<string>) {}

  /** For a text that holds PEM, plain or in base64. All else in it is left out. */
  of(text: string): string | undefined {
    const masked = this.linesFor(text);
    return (text.includes("-----BEGIN") ? masked : Buffer.from(masked).toString("base64")) || undefined;
  }

  /** Whether it is the certificate of a private key that is masked. It is no secret, but must fit that key's stand-in. */
  belongsToKey(text: string): boolean {
    if (this.privateKeys.size === 0 || !/-----BEGIN|^LS0tLS1/.test(text)) return false;
    return Number(/key (\d+)/.exec(this.linesFor(text))?.[1]) <= this.known!;
  }

  private linesFor(text: string): string {
    if (this.known === undefined) {
      this.known = 0;
      for (const key of this.privateKeys) this.linesFor(key);
      this.known = this.numbers.size;
    }
    const blocks = [...(text.includes("-----BEGIN") ? text : Buffer.from(text, "base64").toString()).matchAll(BLOCK)];
    return blocks
      .slice(0, MOST_BLOCKS)
      .map(([block, label]) => this.ofBlock(block, label!))
      .join("");
  }

  private ofBlock(block: string, label: string): string {
    const pem = block.replace(/\s*\n\s*/g, "\n");
    try {
      if (label.endsWith("PRIVATE KEY")) return this.line("private key", createPublicKey(createPrivateKey(pem)));
      if (label === "PUBLIC KEY") return this.line("public key", createPublicKey(pem));
      const { ca, publicKey, validFrom, validTo } = new X509Certificate(pem);
      const times = [validFrom, validTo].map((time) => new Date(time).toISOString().replace(".000", ""));
      return this.line(ca ? "CA certificate" : "certificate", publicKey, `, ${times.join(" to ")}`);
    } catch {
      // What cannot be read gets the plain mask, which a replayed plugin cannot read either.
      return "";
    }
  }

  private line(what: string, key: KeyObject, more = ""): string {
    const id = publicPem(key);
    if (!this.numbers.has(id)) this.numbers.set(id, this.numbers.size + 1);
    return `[masked ${what}: ${algorithmOf(key)} key ${this.numbers.get(id)}${more}]\n`;
  }
}
