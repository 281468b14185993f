import { isDigit, MINUS } from "./text";

// Far beyond any number that can be used, and far from overflowing.
const LARGEST_EXPONENT = 100_000_000;

/** A number exactly as written: ±0.DIGITS × 10^point, with no zero at either end of the digits. */
export class Decimal {
  negative: bool = false;
  digits: i32[] = [];
  point: i32 = 0;

  /** Reads text that is known to be a number, with an optional sign, fraction and exponent. */
  static read(at: usize, end: usize): Decimal {
    const decimal = new Decimal();
    let inFraction = false;
    for (; at < end && (load<u8>(at) | 0x20) != 0x65; at++) {
      const byte = <i32>load<u8>(at);
      if (byte == MINUS) decimal.negative = true;
      if (byte == 0x2e) inFraction = true;
      if (!isDigit(byte)) continue;
      if (!inFraction) decimal.point++;
      if (byte == 0x30 && decimal.digits.length == 0) decimal.point--;
      else decimal.digits.push(byte - 0x30);
    }
    let exponent = 0;
    let sign = 1;
    for (; at < end; at++) {
      const byte = <i32>load<u8>(at);
      if (byte == MINUS) sign = -1;
      if (isDigit(byte)) exponent = min(exponent * 10 + byte - 0x30, LARGEST_EXPONENT);
    }
    decimal.point += sign * exponent;
    decimal.trim();
    return decimal;
  }

  get isWhole(): bool {
    return this.point >= this.digits.length;
  }

  /** Whether the whole part fits an i64. */
  get fits(): bool {
    return this.point < 20 && this.magnitude() <= <u64>i64.MAX_VALUE + <u64>this.negative;
  }

  /** The whole part, which must fit. */
  truncate(): i64 {
    return this.negative ? -(<i64>this.magnitude()) : <i64>this.magnitude();
  }

  /** The nearest float, which AssemblyScript's own parseFloat can miss. Uses this number up. */
  toFloat(): f64 {
    const sign: f64 = this.negative ? -1 : 1;
    if (this.digits.length == 0 || this.point < -330) return sign * 0;
    if (this.point > 310) return sign * Infinity;
    // Halve or double until the whole part is the float's 53 bits.
    let exponent = 0;
    for (; this.point > 16 || this.magnitude() >= (<u64>1) << 53; exponent++) {
      this.multiply(5);
      this.point--;
    }
    for (; exponent > -1074 && this.magnitude() < (<u64>1) << 52; exponent--) this.multiply(2);
    const bits = this.magnitude();
    const next = this.point >= 0 && !this.isWhole ? this.digits[this.point] : 0;
    const roundsUp = next == 5 && this.digits.length == this.point + 1 ? (bits & 1) == 1 : next >= 5;
    return sign * NativeMath.scalbn(<f64>(bits + <u64>roundsUp), exponent);
  }

  /** Multiplies by a small positive number. */
  multiply(factor: i32): void {
    let carry = 0;
    for (let i = this.digits.length - 1; i >= 0; i--) {
      carry += this.digits[i] * factor;
      this.digits[i] = carry % 10;
      carry /= 10;
    }
    for (; carry > 0; carry /= 10) {
      this.digits.unshift(carry % 10);
      this.point++;
    }
    this.trim();
  }

  equals(other: Decimal): bool {
    if (this.negative != other.negative || this.point != other.point) return false;
    if (this.digits.length != other.digits.length) return false;
    for (let i = 0; i < this.digits.length; i++) if (this.digits[i] != other.digits[i]) return false;
    return true;
  }

  private magnitude(): u64 {
    let sum: u64 = 0;
    for (let i = 0; i < this.point; i++) sum = sum * 10 + (i < this.digits.length ? this.digits[i] : 0);
    return sum;
  }

  private trim(): void {
    while (this.digits.length > 0 && this.digits[this.digits.length - 1] == 0) this.digits.pop();
    if (this.digits.length > 0) return;
    this.negative = false;
    this.point = 0;
  }
}
