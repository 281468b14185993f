import { createHash, createHmac } from "node:crypto";
import { KEY_ALGORITHMS } from "../../base/keys.js";
import { type Arguments, defineLibrary, EngineQuery } from "./library.js";

// A fixed list, so that the answer does not depend on how Node's OpenSSL was built.
const ALGORITHMS = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

const algorithmOf = (args: Arguments): string => args.oneOf("algorithm", ALGORITHMS);

export default defineLibrary("crypto", {
  hash: (args) => createHash(algorithmOf(args)).update(args.bytes("data")).digest("base64"),
  hmac: (args) => createHmac(algorithmOf(args), args.bytes("key")).update(args.bytes("data")).digest("base64"),
  generateKey: (args) => new EngineQuery({ algorithm: args.oneOf("algorithm", KEY_ALGORITHMS) }),
  sign: { file: "sign" },
});
