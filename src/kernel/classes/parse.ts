import { createRequire } from 'node:module';
import type * as Ast from 'oxc-parser';

const require = createRequire(import.meta.url);

/** Parses a module. The parser is loaded on first use. */
export function parse(file: string, source: string): Ast.ParseResult {
  return (require('oxc-parser') as typeof Ast).parseSync(file, source, { preserveParens: false });
}
