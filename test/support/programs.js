// Finds a program on PATH, or installs it in the user's cache folder. Nothing here needs root.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { cacheFolder } from "#host/base/cache-folder.js";

/** Each comes from conda-forge or, where that has no build of it, from Debian. */
export const PROGRAMS = {
  chromium: {
    debian: ["chromium-headless-shell", "fonts-liberation"],
    file: "usr/lib/chromium/chromium-headless-shell",
    server: true,
  },
  "docker-registry": { debian: ["docker-registry"], file: "usr/bin/docker-registry", server: true },
  // conda-forge's prometheus has no promtool.
  promtool: { debian: ["prometheus"], file: "usr/bin/promtool" },
  cosign: { conda: "cosign=3.0.4" },
  go: { conda: "go-nocgo=1.26.3" },
  helm: { conda: "kubernetes-helm=4.2.0" },
  kubectl: { conda: "kubernetes-client=1.34.3" },
  openssl: { conda: "openssl=3" },
  oras: { conda: "oras=1.2.3" },
};

const run = (program, args) => promisify(execFile)(program, args, { maxBuffer: Infinity });
const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

export const onPath = (name) =>
  (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.resolve(folder, name))
    .find((file) => fs.existsSync(file));

async function installFromConda(prefix, spec) {
  const conda = ["micromamba", "mamba", "conda"].map(onPath).find(Boolean);
  if (!conda) throw new Error("none of micromamba, mamba and conda is on PATH");
  await run(conda, ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", spec]);
}

/** Unpacks the packages, and whichever of their dependencies the system lacks. */
async function unpackFromDebian(prefix, packages) {
  if (!onPath("apt-get")) throw new Error("apt-get is not on PATH");
  const state = path.join(prefix, "apt");
  for (const name of ["lists", "archives"]) fs.mkdirSync(path.join(state, name, "partial"), { recursive: true });
  const config = path.join(state, "apt.conf");
  // The system's hooks act on the system's own lists and cache.
  fs.writeFileSync(config, "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n");
  const options = [`Dir::State::Lists=${state}/lists`, `Dir::Cache=${state}`, "Debug::NoLocking=true"];
  const apt = (...args) => run("apt-get", ["-qq", "-c", config, ...options.flatMap((text) => ["-o", text]), ...args]);
  // One unreachable source fails the update, though another may have the packages.
  const updateError = await apt("update").then(
    () => undefined,
    (error) => error,
  );
  await apt("install", "--download-only", "--reinstall", "--no-install-recommends", "-y", ...packages).catch(
    (error) => {
      throw updateError ?? error;
    },
  );
  const archives = fs.readdirSync(path.join(state, "archives")).filter((file) => file.endsWith(".deb"));
  for (const file of archives) await run("dpkg-deb", ["--extract", path.join(state, "archives", file), prefix]);
  fs.rmSync(state, { recursive: true });
}

/** Writes bin/NAME, which runs an unpacked program with the libraries and fonts that were unpacked beside it. */
function writeLauncher(prefix, name, file) {
  const sharedObjects = fs.readdirSync(prefix, { recursive: true }).filter((entry) => /\.so(\.|$)/.test(entry));
  const libraries = [...new Set(sharedObjects.map((entry) => path.join(prefix, path.dirname(entry))))];
  const fonts = `<fontconfig>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
`;
  fs.writeFileSync(path.join(prefix, "fonts.conf"), fonts);
  const script = `#!/bin/sh
export LD_LIBRARY_PATH=${quoted(libraries.join(":"))}
export FONTCONFIG_FILE=${quoted(path.join(prefix, "fonts.conf"))}
exec ${quoted(path.join(prefix, file))} "$@"
`;
  fs.mkdirSync(path.join(prefix, "bin"), { recursive: true });
  fs.writeFileSync(path.join(prefix, "bin", name), script, { mode: 0o755 });
}

/**
 * Installs in a new folder, and links to it when it is whole: another suite may be installing the same program.
 * The folder is not renamed, because what is installed there holds its path.
 */
async function install(name, { conda, debian, file }, link) {
  fs.mkdirSync(path.dirname(link), { recursive: true });
  const folder = fs.mkdtempSync(`${link}-`);
  const prefix = path.join(folder, "root");
  try {
    if (conda) await installFromConda(prefix, conda);
    else await unpackFromDebian(prefix, debian).then(() => writeLauncher(prefix, name, file));
    if (!fs.existsSync(path.join(prefix, file ?? `bin/${name}`))) throw new Error("its package does not hold it");
    fs.symlinkSync(prefix, link);
  } catch (error) {
    fs.rmSync(folder, { recursive: true, force: true });
    if (!fs.existsSync(link)) throw error;
  }
}

/** Gives the program's path in the cache folder, whatever is on PATH, or throws an error that says what to install. */
export async function installed(name, program) {
  const { conda, debian } = program;
  const link = path.join(cacheFolder(), "tools", conda?.replace("=", "-") ?? debian[0]);
  const file = path.join(link, "bin", name);
  if (fs.existsSync(file)) return file;
  console.error(`installing ${name} from ${conda ? "conda-forge" : "Debian"} into ${link} (once)`);
  try {
    await install(name, program, link);
    return file;
  } catch (error) {
    const reason = error.message.trim().split("\n").at(-1);
    const remedy = conda ? `micromamba, which then gets ${conda}` : `Debian's package ${debian[0]}`;
    throw new Error(`${name} could not be installed (${reason}). Put it on PATH, or install ${remedy}.`, {
      cause: error,
    });
  }
}

export async function findOrInstall(name, program = PROGRAMS[name]) {
  const { file } = program;
  return onPath(name) ?? (file && onPath(path.basename(file))) ?? installed(name, program);
}
