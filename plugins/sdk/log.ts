import { writeLog } from "./host";

/** Lines for the operator's log. To tell a user something, send an event or set a condition. */
export class log {
  static debug(message: string): void {
    writeLog(0, message);
  }

  static info(message: string): void {
    writeLog(1, message);
  }

  static warn(message: string): void {
    writeLog(2, message);
  }

  static error(message: string): void {
    writeLog(3, message);
  }
}
