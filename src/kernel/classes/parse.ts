import { parseSync, type ParseResult } from 'oxc-parser';

export function parse(file: string, source: string): ParseResult {
  return parseSync(file, source, { preserveParens: false });
}
