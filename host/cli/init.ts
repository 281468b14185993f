import type { Command } from "commander";
import { InputError } from "../base/errors.js";

interface Options {
  types?: boolean;
  template?: string;
  language?: string;
}

export function register(program: Command): void {
  program
    .command("init")
    .description("start a plugin: a working ConfigMap replicator, with fixtures and editor settings")
    .argument("<dir>", "the folder to write; it gives the plugin its name")
    .option("--language <NAME>", "assemblyscript (the default), typescript or go")
    .option(
      "--template <NAME>",
      "start from an example instead: webapp, external-secret, csr-approver, issuer, dns or failover",
    )
    .option("--types", "only write the editor's declarations or the Go SDK, into a folder that exists")
    .action(async (dir: string, { types, template, language }: Options) => {
      if (types && (template ?? language))
        throw new InputError("--types writes no plugin, so it takes no --template or --language");
      const { languageNamed } = await import("../author/build/language.js");
      const path = await import("node:path");
      const { initPlugin, updateTypes } = await import("../author/init/init.js");
      for (const file of await (types ? updateTypes(dir) : initPlugin(dir, template, languageNamed(language))))
        console.log(path.join(dir, file));
      if (types) return;
      console.error("In that folder, `reconcilium test` runs the fixtures and `reconcilium build` makes the module.");
    });
}
