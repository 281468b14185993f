import type { Command } from "commander";
import { repeated } from "./flags.js";

export function register(program: Command): void {
  program
    .command("pull")
    .description("pull a plugin from an OCI registry, and print its pinned reference")
    .argument("<REF>", "HOST/NAME[:TAG][@sha256:DIGEST]")
    .requiredOption("-o, --output <FILE>", "where the module goes")
    .option("--trust-key <FILE>", "insist on a cosign signature by this key (repeatable)", repeated)
    .option("--plain-http", "the registry has no TLS")
    .action(async (reference: string, flags: { output: string; trustKey?: string[]; plainHttp?: boolean }) => {
      const { pullFile } = await import("../catalog/oci/transfer.js");
      console.log(await pullFile(reference, flags.output, flags));
    });
}
