import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("build")
    .description("compile a plugin's folder into one WebAssembly module")
    .argument("[dir]", "the folder that holds plugin.yaml", ".")
    .option("-o, --output <file>", "where to write the module (default: NAME.wasm in the folder)")
    .action(async (dir: string, options: { output?: string }) => {
      const path = await import("node:path");
      const { writeOutput } = await import("../base/files.js");
      const { buildPlugin } = await import("../author/build/build.js");
      const { bytes, manifest, warnings } = await buildPlugin(dir);
      for (const warning of warnings) console.error(warning);
      const file = options.output ?? path.join(dir, `${manifest.name}.wasm`);
      await writeOutput(file, bytes);
      console.error(`built ${manifest.name} ${manifest.version}: ${(bytes.length / 1000).toFixed(1)} kB`);
      console.log(file);
    });
}
