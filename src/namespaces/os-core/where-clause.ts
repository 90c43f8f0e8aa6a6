import type { SourceLocation } from '../../common/diagnostic.js';
import type { QueryError } from '../../query/query-error.js';
import type { BuiltInOptions } from '../built-in-options.js';

/** Reports a fault in a where clause, at its own column if the clause stands in the file's line as it is. */
export function reportClause(error: QueryError, options: BuiltInOptions): void {
  const { value, location = options.location } = options.given('where') ?? {};
  const at = value?.location ?? location;
  const column = error.column && columnInFile(at, error.column);
  const message = column ? error.message.replace(/, at column \d+:\n.*$/s, '') : error.message;
  options.context.diagnostics.error({ ...at, column: column ?? at.column }, `in the where clause: ${message}`);
}

function columnInFile({ sourceLine = '', column }: SourceLocation, inClause: number): number | undefined {
  // An entity such as &lt; is one character of the clause. A placeholder has no fixed length.
  const character = String.raw`(?:&[^;]*;|(?!\2|\$\{)[^&])`;
  const upToFault = new RegExp(String.raw`^((?:[\w:-]+\s*=\s*)(["'])${character}{${inClause - 1}})`);
  const [before] = upToFault.exec(sourceLine.slice(column - 1)) ?? [];
  return before === undefined ? undefined : column + before.length;
}
