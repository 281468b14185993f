// Builds deploy/Dockerfile and runs the result, with no container engine and no network.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { imageNode } from "../../scripts/image-node.js";
import { launch, scratchFolder } from "../support/host.js";
import { findOrInstall, onPath } from "../support/programs.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
// Not among the programs that `npm test` fetches.

const BUBBLEWRAP = { debian: ["bubblewrap"], file: "usr/bin/bwrap" };

const output = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

/** What the Dockerfile needs of Node's own image: Node, npm, a shell and their libraries. */
async function baseFiles() {
  const root = scratchFolder();
  const node = fs.realpathSync(await imageNode());
  const prefix = path.resolve(node, "../..");
  for (const name of ["bin", "lib"])
    fs.cpSync(path.join(prefix, name), path.join(root, "usr/local", name), { recursive: true, verbatimSymlinks: true });
  const programs = ["/bin/sh", "/usr/bin/env"];
  const libraries = [node, ...programs].flatMap((file) => output("ldd", file).match(/\/\S+(?= \()/g));
  for (const file of new Set([...programs, ...libraries].filter((file) => !file.startsWith(prefix))))
    fs.cpSync(fs.realpathSync(file), path.join(root, file));
  for (const folder of ["etc", "tmp", "root", "home/node"]) fs.mkdirSync(path.join(root, folder), { recursive: true });
  fs.writeFileSync(path.join(root, "etc/passwd"), "root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n");
  return root;
}

/** Gives the image's `config`, as a registry would hold it, and the folder of its files. */
export async function buildImage() {
  // It starts itself again with an empty environment, so a copy that is only unpacked would not find its libraries.
  const [program, store] = [onPath("buildah"), scratchFolder()];
  if (!program) throw new Error("buildah is not on PATH. Install it, as with `apt-get install buildah`.");
  const policy = path.join(store, "policy.json");
  fs.writeFileSync(policy, JSON.stringify({ default: [{ type: "insecureAcceptAnything" }] }));
  async function buildah(command, ...args) {
    const storage = [`--root=${store}/images`, `--runroot=${store}/run`, "--storage-driver=vfs"];
    const trust = ["from", "commit", "build"].includes(command) ? [`--signature-policy=${policy}`] : [];
    const options = { cwd: ROOT, env: { BUILDAH_ISOLATION: "chroot" } };
    const { code, stdout, stderr } = await launch(program, [...storage, command, ...trust, ...args], options).exited;
    if (code !== 0) throw new Error(`buildah ${command} failed:\n${stdout}${stderr}`);
    return stdout.trim();
  }

  const [, baseName] = /^FROM (\S+)/m.exec(fs.readFileSync(path.join(ROOT, "deploy/Dockerfile"), "utf8"));
  const base = await buildah("from", "scratch");
  await buildah("copy", base, await baseFiles(), "/");
  // The checkout's own `npm ci` has filled the cache.
  const npm = ["npm_config_offline=true", `npm_config_registry=${output("npm", "config", "get", "registry")}`];
  await buildah("config", ...["PATH=/usr/local/bin:/usr/bin:/bin", ...npm].map((it) => `--env=${it}`), base);
  await buildah("commit", "--rm", base, baseName);

  const cache = `--volume=${output("npm", "config", "get", "cache")}:/root/.npm`;
  await buildah("build", "--pull-never", cache, "--file=deploy/Dockerfile", "--tag=reconcilium", ".");
  const { config } = JSON.parse(await buildah("inspect", "--type=image", "reconcilium")).OCIv1;
  return { config, root: await buildah("mount", await buildah("from", "--pull-never", "reconcilium")) };
}

/**
 * Starts a container: a read-only root, no capabilities, and its command as process 1. It shares this machine's
 * loopback. `mounts` maps a path inside to a folder outside.
 */
export async function runImage({ config, root }, { command = config.Entrypoint, args, user, env = [], mounts = {} }) {
  for (const folder of ["/proc", "/dev", ...Object.keys(mounts)]) fs.mkdirSync(root + folder, { recursive: true });
  const flags = [
    ...["--unshare-user", "--uid", user, "--gid", user, "--cap-drop", "ALL"],
    ...["--unshare-pid", "--as-pid-1", "--die-with-parent", "--clearenv", "--chdir", config.WorkingDir],
    ...["--ro-bind", root, "/", "--proc", "/proc", "--dev", "/dev"],
    ...Object.entries(mounts).flatMap(([inside, outside]) => ["--bind", outside, inside]),
    ...[...config.Env, ...env].flatMap((entry) => ["--setenv", ...entry.split(/=(.*)/, 2)]),
  ];
  const launched = launch(await findOrInstall("bwrap", BUBBLEWRAP), [...flags.map(String), ...command, ...args]);
  const { pid } = launched.child;
  const inside = () => parseInt(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
  return Object.assign(launched, { signal: (name) => process.kill(inside(), name) });
}
