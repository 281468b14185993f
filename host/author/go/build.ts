// A Go plugin is a WASI reactor, packed after Go's runtime has started and the plugin's `init` functions have run.
import { execFile } from "node:child_process";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { InputError } from "../../base/errors.js";
import type { BuiltModule, SourceJob } from "../build/build.js";
import { readModule } from "../pack/module.js";
import { packReactor } from "../pack/pack.js";

// Without these, the module would depend on where and from which commit it was built.
const REPEATABLE = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid="];
// The files of each package that is neither Go's own nor a download.
const LOCAL_FILES =
  "{{if and .Module (or .Module.Main .Module.Replace)}}{{$dir := .Dir}}" +
  '{{range .GoFiles}}{{$dir}}/{{.}}{{"\\n"}}{{end}}{{range .EmbedFiles}}{{$dir}}/{{.}}{{"\\n"}}{{end}}{{end}}';

async function go(dir: string, ...args: string[]): Promise<string> {
  const env = { ...process.env, GOOS: "wasip1", GOARCH: "wasm" };
  try {
    return (await promisify(execFile)("go", args, { cwd: dir, env })).stdout;
  } catch (error) {
    const { code, stderr } = error as { code: unknown; stderr: string };
    if (code === "ENOENT") throw new InputError("a plugin in Go needs Go 1.24 or later, and there is no `go` on PATH");
    // Go names files from the folder that it ran in.
    const lines = stderr.trim().replace(/^# .*\n/gm, "");
    throw new InputError(
      lines.replace(/^[^\s:]+\.go(?=:\d)/gm, (file) => (path.isAbsolute(file) ? file : path.join(dir, file))),
    );
  }
}

export async function build({ dir, willRead }: SourceJob): Promise<BuiltModule> {
  if (willRead)
    for (const file of (await go(dir, "list", "-e", "-deps", "-f", LOCAL_FILES)).match(/.+/g) ?? []) willRead(file);
  const scratch = await fs.mkdtemp(path.join(os.tmpdir(), "reconcilium-go-"));
  try {
    const output = path.join(scratch, "reactor.wasm");
    await go(dir, "build", "-buildmode=c-shared", ...REPEATABLE, "-o", output, ".");
    return await packReactor(readModule(await fs.readFile(output)));
  } finally {
    await fs.rm(scratch, { recursive: true, force: true });
  }
}
