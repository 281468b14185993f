import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("pack")
    .description("add a manifest to a module made with another toolchain")
    .argument("<MODULE>", "a WebAssembly module for ABI 1")
    .requiredOption("--manifest <FILE>", "its plugin.yaml")
    .requiredOption("-o, --output <FILE>", "where the plugin goes")
    .action(async (file: string, flags: { manifest: string; output: string }) => {
      const { packModule } = await import("../catalog/local-modules.js");
      console.log(`${flags.output} ${await packModule(file, flags.manifest, flags.output)}`);
    });
}
