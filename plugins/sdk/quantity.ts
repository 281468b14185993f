import { Cursor } from "./cursor";
import { Decimal } from "./json/decimal";
import { Json } from "./json/value";
import { utf8 } from "./json/writer";
import { Result } from "./result";

const BILLION = 1_000_000_000;
/** One letter for each power of 1000 from nano up. The space stands for none. */
const DECIMAL_SUFFIXES = "num kMGTPE";
const BINARY_SUFFIXES = "KMGTPE";

/** An amount such as 250m or 1.5Gi: exact to a billionth, up to the largest i64. Sums stop at that limit. */
export class Quantity {
  /** `units` is rounded down, so `nanos` is never negative. */
  private constructor(
    private units: i64,
    private nanos: i32,
    private binary: bool,
  ) {}

  static of(units: i64): Quantity {
    return new Quantity(max(units, -i64.MAX_VALUE), 0, false);
  }

  /** From text, or from a Json string or number. As in Kubernetes, less than a billionth rounds away from zero. */
  static parse<T>(quantity: T): Result<Quantity> {
    const value = Json.of<T>(quantity);
    return Quantity.read(value.isString ? value.asString() : value.toString());
  }

  /** In whole units, rounded away from zero. */
  get value(): i64 {
    return this.units + <i64>(this.units >= 0 && this.nanos > 0);
  }

  /** In thousandths, rounded away from zero. */
  get milliValue(): i64 {
    if (this.units < 0) return -this.negated().milliValue;
    const millis = <i64>((this.nanos + 999_999) / 1_000_000);
    return this.units > (i64.MAX_VALUE - millis) / 1000 ? i64.MAX_VALUE : this.units * 1000 + millis;
  }

  /** Negative if this is less than `other`, zero if they are equal, otherwise positive. */
  compare(other: Quantity): i32 {
    if (this.units != other.units) return this.units < other.units ? -1 : 1;
    return this.nanos - other.nanos;
  }

  plus(other: Quantity): Quantity {
    const binary = this.units == 0 && this.nanos == 0 ? other.binary : this.binary;
    const nanos = this.nanos + other.nanos;
    // Only the largest quantity has the largest `units`, and it has no nanos to carry.
    const left = this.units + nanos / BILLION;
    const right = other.units;
    if (right >= 0 && left >= i64.MAX_VALUE - right) return new Quantity(i64.MAX_VALUE, 0, binary);
    if (right < 0 && left < -i64.MAX_VALUE - right) return new Quantity(-i64.MAX_VALUE, 0, binary);
    return new Quantity(left + right, nanos % BILLION, binary);
  }

  minus(other: Quantity): Quantity {
    return this.plus(other.negated());
  }

  negated(): Quantity {
    if (this.nanos == 0) return new Quantity(-this.units, 0, this.binary);
    return new Quantity(-this.units - 1, BILLION - this.nanos, this.binary);
  }

  /** Kubernetes' canonical form: a whole number with the largest suffix that loses nothing, such as 1536Mi. */
  toString(): string {
    if (this.units < 0) return "-" + this.negated().toString();
    if (this.units == 0 && this.nanos == 0) return "0";
    if (this.binary && this.nanos == 0 && this.units >= 1024) {
      const power = <i32>ctz(this.units) / 10;
      const suffix = power > 0 ? BINARY_SUFFIXES.charAt(power - 1) + "i" : "";
      return Json.of(this.units >> (10 * power)).toString() + suffix;
    }
    const nanos = Json.of(this.nanos).toString();
    let digits = this.units > 0 ? Json.of(this.units).toString() + nanos.padStart(9, "0") : nanos;
    let power = 0;
    for (; digits.endsWith("000"); power++) digits = digits.substring(0, digits.length - 3);
    return power == 3 ? digits : digits + DECIMAL_SUFFIXES.charAt(power);
  }

  private static read(text: string): Result<Quantity> {
    const cursor = new Cursor(text);
    if (!cursor.take("-")) cursor.take("+");
    const digitCount = cursor.digits().length + (cursor.take(".") ? cursor.digits().length : 0);
    takeExponent(cursor);
    const number = cursor.since(0);
    const suffix = text.substring(cursor.position);
    const binary = suffix.length == 2 && suffix.endsWith("i");
    const power = binary ? BINARY_SUFFIXES.indexOf(suffix.charAt(0)) : powerOf(suffix);
    const hasExponent = number.includes("e") || number.includes("E");
    if (digitCount == 0 || power < 0 || (hasExponent && suffix.length > 0)) {
      return new Result(Quantity.of(0), `"${text}" is not a quantity, such as 250m or 1.5Gi`);
    }
    const bytes = utf8(number);
    const decimal = Decimal.read(bytes.start, bytes.end);
    if (binary) for (let i = 0; i <= power; i++) decimal.multiply(1024);
    else if (decimal.digits.length > 0) decimal.point += 3 * (power - 3);
    const negative = decimal.negative;
    decimal.negative = false;
    if (!decimal.fits) return new Result(Quantity.of(0), `the quantity "${text}" is too large`);
    const nanos = billionthsIn(decimal);
    const magnitude = new Quantity(decimal.truncate(), 0, binary).plus(
      new Quantity(nanos / BILLION, nanos % BILLION, binary),
    );
    return new Result(negative ? magnitude.negated() : magnitude);
  }
}

/** An E with no digits after it is the suffix for exa. */
function takeExponent(cursor: Cursor): void {
  const start = cursor.position;
  if (!cursor.take("e") && !cursor.take("E")) return;
  if (!cursor.take("-")) cursor.take("+");
  if (cursor.digits().length == 0) cursor.position = start;
}

function powerOf(suffix: string): i32 {
  if (suffix.length == 0) return 3;
  return suffix.length == 1 && suffix != " " ? DECIMAL_SUFFIXES.indexOf(suffix) : -1;
}

/** The fraction, rounded up. */
function billionthsIn(decimal: Decimal): i32 {
  const digits = decimal.digits;
  let nanos = 0;
  for (let i = decimal.point; i < decimal.point + 9; i++)
    nanos = nanos * 10 + (i >= 0 && i < digits.length ? digits[i] : 0);
  return digits.length > decimal.point + 9 ? nanos + 1 : nanos;
}
