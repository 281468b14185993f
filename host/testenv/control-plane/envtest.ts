import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { extract } from "tar";
import { EnvHttpProxyAgent, fetch, type Dispatcher, type Response } from "undici";
import { parse } from "yaml";
import { messageOf } from "../../base/errors.js";
import { isObject, member } from "../../base/json.js";

const PROGRAM = /(^|\/)(etcd|kube-apiserver|kubectl)(\.exe)?$/;
const SILENCE_LIMIT_MS = 30_000;

async function get(url: string, dispatcher: Dispatcher): Promise<Response> {
  const response = await fetch(url, { dispatcher }).catch((error: Error) => {
    throw new Error(`${url} cannot be reached: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** The newest patch release of the same minor version: envtest does not publish every patch. */
function chooseArchive(index: unknown, version: string): { hash: string; selfLink: string } {
  const system = process.platform === "win32" ? "windows" : process.platform;
  const platform = `${system}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const minor = `v${version.split(".", 2).join(".")}`;
  const releases = member(index, "releases");
  const candidates = Object.keys(isObject(releases) ? releases : {})
    .filter((release) => release.startsWith(`${minor}.`) && !release.includes("-"))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  for (const release of candidates) {
    const archive = member(member(releases, release), `envtest-${release}-${platform}.tar.gz`);
    const [hash, selfLink] = [member(archive, "hash"), member(archive, "selfLink")];
    if (typeof hash === "string" && typeof selfLink === "string") return { hash, selfLink };
  }
  throw new Error(`the index lists no ${minor} archive for ${platform}`);
}

/** Puts envtest's programs into `folder`. Nothing is unpacked before the archive's SHA-512 matches the index. */
export async function downloadEnvtest(indexUrl: string, version: string, folder: string): Promise<void> {
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: SILENCE_LIMIT_MS, bodyTimeout: SILENCE_LIMIT_MS });
  const file = `${folder}.tar.gz`;
  fs.mkdirSync(folder, { recursive: true });
  try {
    const archive = chooseArchive(parse(await (await get(indexUrl, dispatcher)).text()), version);
    await pipeline((await get(archive.selfLink, dispatcher)).body!, fs.createWriteStream(file));
    const digest = createHash("sha512");
    await pipeline(fs.createReadStream(file), digest);
    if (digest.digest("hex") !== archive.hash.toLowerCase()) {
      throw new Error(`${archive.selfLink} does not match the SHA-512 in the index`);
    }
    await extract({
      file,
      cwd: folder,
      filter: (name, entry) => PROGRAM.test(name) && "type" in entry && entry.type === "File",
      onReadEntry: (entry) => void (entry.path = path.posix.basename(entry.path)),
    });
    for (const name of fs.readdirSync(folder)) fs.chmodSync(path.join(folder, name), 0o755);
  } finally {
    fs.rmSync(file, { force: true });
    await dispatcher.destroy();
  }
}
