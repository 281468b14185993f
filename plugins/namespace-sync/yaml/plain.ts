// What an unquoted scalar means. These are the rules of YAML 1.1 as Kubernetes reads it: `yes` is true, `010` is 8.

const TRUE = " y Y yes Yes YES on On ON true True TRUE ";
const FALSE = " n N no No NO off Off OFF false False FALSE ";
const NULL = "  ~ null Null NULL ";
const NOT_FINITE = " .nan .NaN .NAN .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF ";

/** The JSON for a boolean, null or number. Empty for a string. */
export function literalOf(text: string): string {
  if (isOneOf(text, TRUE)) return "true";
  if (isOneOf(text, FALSE)) return "false";
  if (isOneOf(text, NULL)) return "null";
  if (!"+-.0123456789".includes(text.charAt(0))) return "";
  const bare = text.replaceAll("_", "");
  const sign = bare.startsWith("-") ? "-" : "";
  const unsigned = bare.startsWith("+") ? bare.slice(1) : bare.slice(sign.length);
  const integer = integerOf(unsigned);
  if (integer != "") return integer == "0" ? integer : sign + integer;
  if (!isDecimal(unsigned)) return "";
  const value = parseFloat(unsigned);
  if (!isFinite(value)) return "";
  const digits = value.toString();
  return value == 0 ? "0" : sign + (digits.endsWith(".0") ? digits.slice(0, -2) : digits);
}

export function isNotFinite(text: string): bool {
  return isOneOf(text, NOT_FINITE);
}

/** Without quotes, some reader would take this string for something else. */
export function isAmbiguous(text: string): bool {
  return literalOf(text) != "" || isNotFinite(text) || text == "<<" || isDate(text) || isSexagesimal(text);
}

function isOneOf(text: string, words: string): bool {
  return text.length <= 5 && !text.includes(" ") && words.includes(" " + text + " ");
}

/** In decimal. Empty if the text is no integer, or needs more than 64 bits. */
function integerOf(text: string): string {
  const prefix = text.slice(0, 2).toLowerCase();
  const prefixed = prefix == "0x" || prefix == "0o" || prefix == "0b";
  const radix = prefix == "0x" ? 16 : prefix == "0b" ? 2 : text.startsWith("0") ? 8 : 10;
  const digits = (prefixed ? text.slice(2) : text).toLowerCase();
  let value: u64 = 0;
  for (let i = 0; i < digits.length; i++) {
    const digit = "0123456789abcdef".indexOf(digits.charAt(i));
    if (digit < 0 || digit >= radix || value > (u64.MAX_VALUE - digit) / radix) return "";
    value = value * radix + digit;
  }
  return digits == "" ? "" : value.toString();
}

function isDecimal(text: string): bool {
  const whole = endOfDigits(text, 0);
  let end = text.charAt(whole) == "." ? endOfDigits(text, whole + 1) : whole;
  if (whole == 0 && end < 2) return false;
  if (text.charAt(end).toLowerCase() == "e") {
    const exponent = text.charAt(end + 1) == "+" || text.charAt(end + 1) == "-" ? end + 2 : end + 1;
    end = endOfDigits(text, exponent);
    if (end == exponent) return false;
  }
  return end == text.length;
}

/** `2001-12-14`, alone or before a time. */
function isDate(text: string): bool {
  if (endOfDigits(text, 0) != 4 || text.charAt(4) != "-") return false;
  const month = endOfDigits(text, 5);
  const day = endOfDigits(text, month + 1);
  if (month == 5 || month > 7 || text.charAt(month) != "-" || day == month + 1 || day > month + 3) return false;
  return day == text.length || ("Tt ".includes(text.charAt(day)) && text.includes(":", day));
}

/** `1:20`, which YAML 1.1 reads as 80. */
function isSexagesimal(text: string): bool {
  const start = text.startsWith("+") || text.startsWith("-") ? 1 : 0;
  if (endOfDigits(text, start) == start) return false;
  const bare = text.replaceAll("_", "");
  let end = endOfDigits(bare, start);
  if (bare.charAt(end) != ":") return false;
  while (bare.charAt(end) == ":") {
    const next = endOfDigits(bare, end + 1);
    if (next == end + 1 || next > end + 3 || parseInt(bare.slice(end + 1, next)) > 59) return false;
    end = next;
  }
  return (bare.charAt(end) == "." ? endOfDigits(bare, end + 1) : end) == bare.length;
}

export function endOfDigits(text: string, start: i32): i32 {
  let end = start;
  while (end < text.length && <u32>(text.charCodeAt(end) - 0x30) < 10) end++;
  return end;
}
