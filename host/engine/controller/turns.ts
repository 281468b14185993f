import type { ObjectRef } from "../model/abi.js";
import { type KindRef, sameKind } from "../model/scopes.js";

/**
 * The objects whose plans lost a race. They are called one at a time, since all but one would lose again. Those that
 * the same list wakes meanwhile wait behind them, or each write would cost a call for every reader.
 */
export class Turns {
  /** By key, the kind whose list it lost on; none for a mere reader. The first has lost, and has its turn. */
  private readonly line = new Map<string, KindRef | undefined>();

  constructor(private readonly call: (key: string, hasTurn: boolean) => void) {}

  /** Says whether an object that this change wakes must wait. It is then called later. */
  defers(key: string, changed: ObjectRef): boolean {
    const [first] = this.line;
    if (!first || first[0] === key || !sameKind(first[1]!, changed)) return false;
    if (!this.line.has(key)) this.line.set(key, undefined);
    return true;
  }

  lost(key: string, kind: KindRef): void {
    this.line.set(key, kind);
    if (this.isFirst(key)) this.call(key, true);
  }

  /** Its reconcile has ended without a loss, or it is forgotten. */
  leave(key: string, { forgotten } = { forgotten: false }): void {
    // A reader may have been woken during that reconcile, and is still owed its call.
    if (!this.isFirst(key)) return void (forgotten && this.line.delete(key));
    this.line.delete(key);
    for (const [next, kind] of this.line) {
      this.call(next, kind !== undefined);
      if (kind) return;
      this.line.delete(next);
    }
  }

  private isFirst(key: string): boolean {
    return this.line.keys().next().value === key;
  }
}
