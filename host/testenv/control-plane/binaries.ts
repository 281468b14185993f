import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { cacheFolder } from "../../base/cache-folder.js";
import { Failure, messageOf } from "../../base/errors.js";

export interface ControlPlaneBinaries {
  etcd: string;
  apiServer: string;
  /** The envtest archive has none. */
  controllerManager?: string;
  kubectl?: string;
}

export interface SearchOptions {
  progress?(line: string): void;
  env?: NodeJS.ProcessEnv;
  /** Such as 1.32 or 1.32.3. With it, the programs in KUBEBUILDER_ASSETS and on PATH are passed over. */
  version?: string;
  /** The address of envtest's release index. */
  envtestIndex?: string;
}

const VERSION = "1.34.3";
const ENVTEST_INDEX = "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml";

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function findProgram(name: string, folders: string[]): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return folders.map((folder) => path.resolve(folder, file)).find(isProgram);
}

function binariesIn(folders: string[]): ControlPlaneBinaries | undefined {
  const etcd = findProgram("etcd", folders);
  const apiServer = findProgram("kube-apiserver", folders);
  if (!etcd || !apiServer) return undefined;
  const controllerManager = findProgram("kube-controller-manager", folders);
  return { etcd, apiServer, controllerManager, kubectl: findProgram("kubectl", folders) };
}

/** Fills a draft and renames it, so that an interrupted or parallel install never leaves half a folder in use. */
async function install(folder: string, fill: (draft: string) => Promise<unknown>): Promise<ControlPlaneBinaries> {
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  const scratch = fs.mkdtempSync(`${folder}.partial-`);
  const installed = (root: string): ControlPlaneBinaries | undefined => binariesIn([path.join(root, "bin")]);
  try {
    const draft = path.join(scratch, "draft");
    await fill(draft);
    if (!installed(draft)) throw new Error("it gave no etcd and kube-apiserver");
    if (!installed(folder)) {
      fs.rmSync(folder, { recursive: true, force: true });
      fs.renameSync(draft, folder);
    }
    return installed(folder)!;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** Finds etcd and kube-apiserver, or installs them in the user's cache folder. */
export async function findControlPlaneBinaries(options: SearchOptions = {}): Promise<ControlPlaneBinaries> {
  const { env = process.env, progress, version = VERSION, envtestIndex = ENVTEST_INDEX } = options;
  const searchPath = (env.PATH ?? "").split(path.delimiter).filter(Boolean);
  const condaFolder = path.join(cacheFolder(env), `kubernetes-${version}`);
  const envtestFolder = path.join(cacheFolder(env), `envtest-${version}`);
  const given = env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS, ...searchPath] : searchPath;
  const present =
    binariesIn(options.version ? [] : given) ??
    binariesIn([path.join(condaFolder, "bin")]) ??
    binariesIn([path.join(envtestFolder, "bin")]);
  if (present) return present;

  const tried = options.version ? [] : ["KUBEBUILDER_ASSETS and PATH do not hold both"];
  const conda = ["micromamba", "mamba", "conda"].map((name) => findProgram(name, searchPath)).find(Boolean);
  try {
    if (!conda) throw new Error("none of micromamba, mamba and conda is on PATH");
    const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, "etcd"];
    progress?.(`installing Kubernetes ${version} with ${path.basename(conda)} into ${condaFolder} (once)`);
    return await install(condaFolder, (draft) =>
      promisify(execFile)(conda, ["create", "-y", "-q", "-p", draft, "-c", "conda-forge", ...packages], { env }),
    );
  } catch (error) {
    tried.push(`conda-forge: ${messageOf(error).trim().split("\n").at(-1)}`);
  }
  try {
    progress?.(`downloading the envtest archive into ${envtestFolder} (once)`);
    const { downloadEnvtest } = await import("./envtest.js");
    return await install(envtestFolder, (draft) => downloadEnvtest(envtestIndex, version, path.join(draft, "bin")));
  } catch (error) {
    tried.push(`envtest: ${messageOf(error)}`);
  }
  throw new Failure(
    [
      "a local control plane needs etcd and kube-apiserver, which could not be found or installed:",
      ...tried.map((reason) => `  - ${reason}`),
      "Install micromamba and run this again, or put both programs on PATH,",
      "or set KUBEBUILDER_ASSETS to their folder (`setup-envtest use -p path` prints one).",
    ].join("\n"),
  );
}
