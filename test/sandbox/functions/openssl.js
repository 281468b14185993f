// Certificates and requests made by OpenSSL, so that the reader is tested against another implementation.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { scratchFolder } from "../../support/host.js";
import { tool } from "../../support/tools.js";

const program = await tool("openssl");
const P256 = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"];

export const openssl = (args, input) => execFileSync(program, args, { input, encoding: "utf8", stdio: "pipe" });

/** Throws unless OpenSSL accepts the chain, which starts with its leaf, under this root. */
export function verifyChain(chain, root, flags = []) {
  const folder = scratchFolder();
  const [trusted, others] = ["root.pem", "chain.pem"].map((name) => path.join(folder, name));
  fs.writeFileSync(trusted, root);
  fs.writeFileSync(others, chain);
  return openssl(["verify", "-x509_strict", ...flags, "-CAfile", trusted, "-untrusted", others, others]);
}

export function request({ subject = "/CN=a", key = P256, extensions = [], flags = [] } = {}) {
  const args = ["req", "-new", "-config", os.devNull, "-nodes", "-keyout", os.devNull, "-utf8", "-subj", subject];
  const added = extensions.flatMap((extension) => ["-addext", extension]);
  return openssl([...args, "-newkey", ...key, ...added, ...flags]);
}

export function certificate({ flags = [], ...options } = {}) {
  return request({ ...options, flags: ["-x509", ...flags] });
}
