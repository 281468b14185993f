#!/usr/bin/env node
import { existsSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { InputError } from "../base/errors.js";
import { printable } from "../base/log.js";
import { VERSION } from "../base/version.js";

const COMMANDS =
  "run demo crd init build test dev generate pack inspect rbac install push pull diff approve children replay why unregister".split(
    " ",
  );

/** The container image leaves out the folders that `run` does not load. */
function isLeftOut({ code, url }: Error & { code?: string; url?: string }): boolean {
  return code === "ERR_MODULE_NOT_FOUND" && url !== undefined && !existsSync(new URL(".", url));
}

/** Prints the error and gives the exit code. Only a fault of our own gets a stack trace. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (!(error instanceof Error)) throw error;
  if (isLeftOut(error)) {
    console.error(
      `error: the container image holds only the operator, and "${program.args[0]}" is not part of it; run it from the npm package`,
    );
    return 2;
  }
  const explained = error instanceof InputError || ["Failure", "ApiError"].includes(error.name) || "syscall" in error;
  const text = explained ? error.message : (error.stack ?? error.message);
  console.error(`error: ${text.split("\n").map(printable).join("\n")}`);
  return error instanceof InputError ? 2 : 1;
}

// A reader such as `head` may leave before the output ends.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

const program = new Command("reconcilium")
  .description("A Kubernetes operator that runs sandboxed WebAssembly plugins as controllers.")
  .version(VERSION)
  .exitOverride();

// scripts/build.js makes the bundle, which starts sooner than the modules that it holds.
const files = process.argv[2] === "run" ? ["bundled/run"] : COMMANDS;
const commands = files.map((file) => import(`./${file}.js`) as Promise<{ register(program: Command): void }>);
for (const { register } of await Promise.all(commands)) register(program);

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
