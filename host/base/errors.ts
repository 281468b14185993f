/** Bad usage or input. The command line prints its message alone and exits with 2. */
export class InputError extends Error {
  override name = "InputError";
}

/** A failure that the message fully explains. The command line prints it alone and exits with 1. */
export class Failure extends Error {
  override name = "Failure";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
