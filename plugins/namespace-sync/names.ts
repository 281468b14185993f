// Karmada finds a Work by its name, so these must match its own, letter for letter.

const HASH_DIGITS = "456789bcdf";

export function executionSpace(cluster: string): string {
  return "karmada-es-" + cluster;
}

export function workName(namespace: string): string {
  const digits = fnv1a(namespace + "-namespace").toString();
  let suffix = "";
  for (let i = 0; i < digits.length; i++) suffix += HASH_DIGITS.charAt(digits.charCodeAt(i) - 0x30);
  return namespace + "-" + suffix;
}

/** A namespace's name is ASCII, so its characters are its bytes. */
function fnv1a(text: string): u32 {
  let hash: u32 = 2166136261;
  for (let i = 0; i < text.length; i++) hash = (hash ^ text.charCodeAt(i)) * 16777619;
  return hash;
}
