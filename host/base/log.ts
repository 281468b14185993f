export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type LogFields = Record<string, string | number | boolean | undefined>;

export type Logger = Record<LogLevel, (message: string, fields?: LogFields) => void> & {
  /** A logger that adds these fields to every line. */
  with(fields: LogFields): Logger;
};

export interface LogOptions {
  level?: LogLevel;
  /** The default is `text` on a terminal and `json` elsewhere. */
  format?: "text" | "json";
  write?: (line: string) => void;
}

// eslint-disable-next-line no-control-regex -- finding control characters is the point
const UNPRINTABLE = /[\u0000-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Escapes whatever could forge a line or steer a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function textLine(level: LogLevel, message: string, fields: LogFields): string {
  let line = `${new Date().toISOString().slice(11, 23)} ${level.toUpperCase().padEnd(5)} ${message}`;
  for (const [key, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    line += `  ${key}=${/^[^\s"]+$/.test(String(value)) ? value : JSON.stringify(value)}`;
  }
  return line;
}

function jsonLine(level: LogLevel, message: string, fields: LogFields): string {
  return JSON.stringify({ time: new Date().toISOString(), level, message, ...fields });
}

export function createLogger(options: LogOptions = {}, context: LogFields = {}): Logger {
  const { level = "info", write = (line: string): void => void process.stderr.write(line) } = options;
  const format = (options.format ?? (process.stderr.isTTY ? "text" : "json")) === "text" ? textLine : jsonLine;
  const at = (wanted: LogLevel): Logger[LogLevel] =>
    LOG_LEVELS.indexOf(wanted) < LOG_LEVELS.indexOf(level)
      ? () => {}
      : (message, fields) => write(`${printable(format(wanted, message, { ...context, ...fields }))}\n`);
  return {
    debug: at("debug"),
    info: at("info"),
    warn: at("warn"),
    error: at("error"),
    with: (fields) => createLogger(options, { ...context, ...fields }),
  };
}

export const silentLogger: Logger = { debug() {}, info() {}, warn() {}, error() {}, with: () => silentLogger };
