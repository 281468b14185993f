// YAML's syntax as Kubernetes reads it, which is more lenient than the specification that the library follows.
import { Lexer } from "yaml";

type Step = () => Generator<string, string>;
type LexerInternals = { indentNext: number; parseFlowCollection: Step; parseQuotedScalar: Step };

/** Inside brackets and quotes, a line need not be indented. The library has no option for that. */
export function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const internals = lexer as unknown as LexerInternals;
  for (const name of ["parseFlowCollection", "parseQuotedScalar"] as const) {
    const step = internals[name].bind(lexer);
    internals[name] = function* () {
      const { indentNext } = internals;
      internals.indentNext = 0;
      const next = yield* step();
      internals.indentNext = indentNext;
      return next;
    };
  }
  return lexer;
}

/** A comment may follow a quote or a bracket with no space. The library reads it, and reports it under a general code. */
export const isTolerated = (message: string): boolean => message.startsWith("Comments must be separated");
