/** In double quotes, a backslash and a letter of the first string stand for the character at its place in the second. */
export const ESCAPE_LETTERS = '0abtnvfre"\\NLP_ /\t';
export const ESCAPED = '\0\x07\b\t\n\v\f\r\x1b"\\\u0085\u2028\u2029\u00a0 /\t';
