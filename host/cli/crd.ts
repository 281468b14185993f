import { readFileSync } from "node:fs";
import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("crd")
    .description("print the Plugin CustomResourceDefinition")
    .action(() => void process.stdout.write(readFileSync(new URL("../catalog/crd.yaml", import.meta.url))));
}
