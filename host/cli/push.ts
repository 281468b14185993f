import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("push")
    .description("push a plugin to an OCI registry, and print its pinned reference")
    .argument("<FILE>", "a module, or the name of a bundled plugin")
    .argument("<REF>", "HOST/NAME:TAG")
    .option("--plain-http", "the registry has no TLS")
    .action(async (file: string, reference: string, flags: { plainHttp?: boolean }) => {
      const { pushFile } = await import("../catalog/oci/transfer.js");
      console.log(await pushFile(file, reference, flags));
    });
}
