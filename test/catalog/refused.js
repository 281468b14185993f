import * as assert from "uvu/assert";
import { InputError } from "#host/base/errors.js";

/** Asserts that the step gives an InputError whose message matches, and returns it. */
export async function refused(step, message) {
  let error;
  try {
    await step();
  } catch (thrown) {
    error = thrown;
  }
  assert.ok(error instanceof InputError, `expected an InputError like ${message}, got ${error?.stack ?? "none"}`);
  assert.ok(message.test?.(error.message) ?? error.message === message, `expected ${message}, got ${error.message}`);
  return error;
}
