// Warnings for code that compiles, and means something else than it does in TypeScript. They need the types of
// expressions, which the compiler shows to no transform, so this wraps two of its methods.
import * as as from "assemblyscript";

// Declared as const enums, which a file that is compiled alone cannot name.
const { Token, DiagnosticCode } = as as unknown as {
  Token: Record<"LessThan_LessThan", number>;
  DiagnosticCode: Record<"User_defined_0", number>;
};

export function warnOfTraps(): void {
  const prototype = as.Compiler.prototype;
  const { makeIsTrueish, compileBinaryExpression } = prototype as unknown as Record<
    string,
    (...args: unknown[]) => number
  >;
  const warn = (compiler: as.Compiler, node: as.Node, text: string): void =>
    compiler.warning(DiagnosticCode.User_defined_0, node.range, text);
  Object.assign(prototype, {
    makeIsTrueish(this: as.Compiler, expression: number, type: as.Type, node: as.Node): number {
      // A variable that may be null is still worth a test, even where the compiler can tell that it is not.
      const variable = node instanceof as.IdentifierExpression ? this.currentFlow.lookupLocal(node.text) : null;
      if ((variable?.type ?? type) === this.program.stringInstance.type) {
        warn(this, node, 'this is always true, even for "". Test its length.');
      }
      return makeIsTrueish!.call(this, expression, type, node);
    },
    compileBinaryExpression(this: as.Compiler, node: as.BinaryExpression, ...rest: unknown[]): number {
      const compiled = compileBinaryExpression!.call(this, node, ...rest);
      const type = this.currentType;
      if (node.operator === Token.LessThan_LessThan && type.isShortIntegerValue) {
        warn(this, node, `this shifts within the ${type.size} bits of ${type.toString()}. Put <i32> before the value.`);
      }
      return compiled;
    },
  });
}
