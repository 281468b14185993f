const DECIMAL = /^\d+$/;

/**
 * Orders two resourceVersions of one kind. They are decimals of any length. An aggregated API may use anything else:
 * the answer is then NaN, so that every comparison with it is false.
 */
export function compareVersions(left: string, right: string): number {
  if (!DECIMAL.test(left) || !DECIMAL.test(right)) return NaN;
  return left.length - right.length || (left < right ? -1 : left > right ? 1 : 0);
}
