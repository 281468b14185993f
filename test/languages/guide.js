// Follows docs/typescript.md or docs/go.md as a reader would.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { blocksOf } from "../author/tutorial.js";
import { launch, scratchFolder } from "../support/host.js";
import { goEnvironment } from "../support/tools.js";

/** `main` is the program that `reconcilium` stands for. Gives the plugin's folder, and what the last command printed. */
export async function followGuide(page, main) {
  const env = page === "go.md" ? await goEnvironment() : {};
  let cwd = scratchFolder();
  let printed;
  for (const { language, file, text } of blocksOf(page)) {
    assert.ok(file || language === "sh", `${page} has an example that nothing runs:\n${text}`);
    if (file) fs.writeFileSync(path.join(cwd, file), text);
    for (const [program, ...args] of file
      ? []
      : text
          .trim()
          .split("\n")
          .map((line) => line.split(" "))) {
      if (program === "cd") cwd = path.join(cwd, args[0]);
      else if (program === "npm") copyLibrary(args[1], cwd);
      else {
        const { code, stdout, stderr } = await launch(process.execPath, [main, ...args], { cwd, env }).exited;
        assert.equal(code, 0, `${args.join(" ")}\n${stdout}${stderr}`);
        printed = stdout;
      }
    }
  }
  return { dir: cwd, printed };
}

/** From this checkout's own, so that no test needs a registry. */
export function copyLibrary(name, dir) {
  const source = fileURLToPath(new URL(`../../node_modules/${name}`, import.meta.url));
  fs.cpSync(source, path.join(dir, "node_modules", name), { recursive: true });
}
