import { createInterface } from "node:readline";
import { InputError } from "../base/errors.js";

export async function ask(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  try {
    for await (const answer of createInterface({ input: process.stdin })) return /^y(es)?$/i.test(answer.trim());
  } finally {
    process.stdin.destroy();
  }
  process.stderr.write("\n");
  throw new InputError("there was no answer, so nothing was changed; --yes goes ahead without asking");
}
