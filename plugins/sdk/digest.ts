// `algorithm` is md5, sha1, sha224, sha256, sha384 or sha512. Data and keys are strings or bytes.
import { decodeBase64, encodeBase64 } from "./bytes";
import { callHost } from "./functions";
import { Json } from "./json/value";
import { Result } from "./result";

/** The digest of a string or bytes. `algorithm` is md5, sha1, sha224, sha256, sha384 or sha512. */
export function digest<T>(algorithm: string, data: T): Result<Uint8Array> {
  return run("crypto.hash", algorithm, Json.object().set("data", encodeBase64<T>(data)));
}

/** The HMAC of `data` under `key`, each a string or bytes. `algorithm` is as for `digest`. */
export function hmac<K, T>(algorithm: string, key: K, data: T): Result<Uint8Array> {
  const args = Json.object().set("key", encodeBase64<K>(key)).set("data", encodeBase64<T>(data));
  return run("crypto.hmac", algorithm, args);
}

function run(name: string, algorithm: string, args: Json): Result<Uint8Array> {
  const result = callHost(name, args.set("algorithm", algorithm));
  return new Result(decodeBase64(result.value.asString()).value, result.error);
}
