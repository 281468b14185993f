import { Json, treeOf } from "./json/value";
import { utf8, Writer } from "./json/writer";

// FIPS 180-4: the fractions of the square roots of the first 8 primes, and of the cube roots of the first 64.
const INITIAL: StaticArray<u32> = [
  0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];
const ROUNDS: StaticArray<u32> = [
  0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98,
  0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
  0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8,
  0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
  0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819,
  0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
  0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
  0xc67178f2,
];

/** The 32-byte digest of a string, of bytes, or of a Json value's text. `toHex` prints it. */
export function sha256<T>(data: T): Uint8Array {
  if (isString<T>()) return digestWritten(utf8(changetype<string>(data)));
  else if (data instanceof Json) {
    const text = new Writer(64);
    treeOf(changetype<Json>(data)).write(text);
    return digestWritten(text);
  } else return digestBytes(data);
}

function digestWritten(text: Writer): Uint8Array {
  return digest(text.start, <i32>text.length);
}

function digestBytes(bytes: Uint8Array): Uint8Array {
  return digest(bytes.dataStart, bytes.length);
}

/** Only the last, partial block is copied for padding: memory is not freed during a call. */
function digest(start: usize, length: i32): Uint8Array {
  const whole = length & ~63;
  const tail = new Uint8Array((length - whole + 72) & ~63);
  memory.copy(tail.dataStart, start + whole, length - whole);
  tail[length - whole] = 0x80;
  store<u64>(tail.dataStart + tail.length - 8, bswap<u64>(<u64>length * 8));
  const state = new StaticArray<u32>(8);
  for (let i = 0; i < 8; i++) state[i] = INITIAL[i];
  const schedule = new StaticArray<u32>(64);
  for (let at = 0; at < whole + tail.length; at += 64) {
    expand(at < whole ? start + at : tail.dataStart + at - whole, schedule);
    compress(schedule, state);
  }
  const result = new Uint8Array(32);
  for (let i = 0; i < 8; i++) store<u32>(result.dataStart + i * 4, bswap<u32>(state[i]));
  return result;
}

// These two run for every block and index fixed arrays, so they go without bounds checks.
function expand(block: usize, schedule: StaticArray<u32>): void {
  for (let i = 0; i < 16; i++) unchecked((schedule[i] = bswap<u32>(load<u32>(block + i * 4))));
  for (let i = 16; i < 64; i++) {
    const far = unchecked(schedule[i - 15]);
    const near = unchecked(schedule[i - 2]);
    const mixed = (rotr(far, 7) ^ rotr(far, 18) ^ (far >> 3)) + (rotr(near, 17) ^ rotr(near, 19) ^ (near >> 10));
    unchecked((schedule[i] = schedule[i - 16] + schedule[i - 7] + mixed));
  }
}

function compress(schedule: StaticArray<u32>, state: StaticArray<u32>): void {
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let d = state[3];
  let e = state[4];
  let f = state[5];
  let g = state[6];
  let h = state[7];
  for (let i = 0; i < 64; i++) {
    const first =
      h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + unchecked(ROUNDS[i] + schedule[i]);
    const second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = d + first;
    d = c;
    c = b;
    b = a;
    a = first + second;
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
  state[4] += e;
  state[5] += f;
  state[6] += g;
  state[7] += h;
}
