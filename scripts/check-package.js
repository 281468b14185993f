// Installs the package as a third party would, from a tarball and from a git URL, and walks the author's path with it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { startersOnCluster } from "../test/languages/starters.js";

const checkout = process.cwd();
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "reconcilium-package-"));
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(KUBECONFIG$|KUBERNETES_SERVICE_|AWS_|OTEL_)/.test(name)),
);
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

const CONSUMER = `import { Store } from "reconcilium";
import { createHarness } from "reconcilium/testing";
// @ts-expect-error: this would compile if Store had no types.
export const wrong: number = Store;
console.log(typeof Store, typeof createHarness);
`;

const modules = new Set();

function expect(output, pattern) {
  if (!pattern.test(output)) throw new Error(`expected ${pattern} in:\n${output}`);
}

function stepsFor(specifier, folder) {
  const bin = path.join(folder, "node_modules", ".bin", "reconcilium");
  const reconcilium = (...args) => run(folder, bin, ...args);
  return {
    install() {
      fs.mkdirSync(folder);
      fs.writeFileSync(path.join(folder, "package.json"), '{ "type": "module" }');
      run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", specifier());
    },
    init: () => reconcilium("init", "mine"),
    build() {
      reconcilium("build", "mine", "-o", "mine.wasm");
      expect(reconcilium("inspect", "mine.wasm"), /sha256:/);
    },
    test: () => expect(reconcilium("test", "mine"), /[1-9]\d* passed, 0 failed/),
    ...(folder.endsWith("tarball") && {
      "the TypeScript and Go starters on a real API server": () => startersOnCluster(bin),
    }),
    "TypeScript gives the same bytes from any copy of the package"() {
      reconcilium("init", "typed", "--language", "typescript");
      modules.add(fs.readFileSync(path.join(folder, reconcilium("build", "typed").trim()), "base64"));
      expect(`${modules.size}`, /^1$/);
    },
    "demo --once": () => expect(reconcilium("demo", "--once"), /karmada-es-/),
    "import with types"() {
      fs.writeFileSync(path.join(folder, "consumer.ts"), CONSUMER);
      const tsc = path.join(checkout, "node_modules", "typescript", "bin", "tsc");
      run(folder, process.execPath, tsc, "--strict", "--module", "nodenext", "--types", "node", "consumer.ts");
      expect(run(folder, process.execPath, "consumer.js"), /^function function/);
    },
  };
}

const sources = {
  tarball() {
    // dist/ has just been built; the install from git is what shows that `prepare` works.
    const packed = run(checkout, "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", scratch);
    return path.join(scratch, packed.trim().split("\n").at(-1));
  },
  git: () => `git+${pathToFileURL(checkout)}`,
};

const totals = { passed: 0, failed: 0 };
for (const [source, specifier] of Object.entries(sources)) {
  for (const [name, step] of Object.entries(stepsFor(specifier, path.join(scratch, source)))) {
    try {
      await step();
      console.log(`ok   from ${source}: ${name}`);
      totals.passed++;
    } catch (error) {
      console.log(`FAIL from ${source}: ${name}\n${error.message}\n${error.stdout ?? ""}`);
      totals.failed++;
    }
  }
}
fs.rmSync(scratch, { recursive: true, force: true });
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed ? 1 : 0;
