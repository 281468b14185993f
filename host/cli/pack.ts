import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("pack")
    .description("make a plugin of a module from another toolchain")
    .argument("<MODULE>", "a WebAssembly module for ABI 1, or a WASI reactor that uses it")
    .requiredOption("--manifest <FILE>", "its plugin.yaml")
    .requiredOption("-o, --output <FILE>", "where the plugin goes")
    .action(async (file: string, flags: { manifest: string; output: string }) => {
      const { packModule } = await import("../author/pack/pack.js");
      console.log(`${flags.output} ${await packModule(file, flags.manifest, flags.output)}`);
    });
}
