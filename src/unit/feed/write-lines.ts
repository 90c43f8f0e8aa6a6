import type { Properties } from '../../query/syntax.js';
import type { WaitOptions } from '../../space/api/call-options.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { WriteMultipleError } from '../../space/errors.js';
import type { Line } from './lines.js';
import { parseLine } from './parse.js';

/** What stands in the place of a line when a JSON array is written. */
export interface ParsedLine {
  readonly number: number;
  readonly value: unknown;
}

export interface LinesOutcome {
  readonly written: number;
  /** In the order of their lines. */
  readonly failures: readonly { readonly line: number; readonly error: Error }[];
}

/** Writes each line's object as a document. A line that is bad, or that the space refuses, does not stop the others. */
export async function writeLines(
  gigaSpace: GigaSpace,
  typeName: string,
  lines: readonly (Line | ParsedLine)[],
  wait: WaitOptions,
): Promise<LinesOutcome> {
  const documents: SpaceDocument[] = [];
  const numbers: number[] = [];
  const failures: { line: number; error: Error }[] = [];
  for (const line of lines) {
    try {
      const properties = 'value' in line ? (line.value as Properties) : parseLine(line);
      if (properties === undefined) continue;
      documents.push(new SpaceDocument(typeName, properties));
      numbers.push(line.number);
    } catch (error) {
      failures.push({ line: line.number, error: error as Error });
    }
  }
  try {
    await gigaSpace.writeMultiple(documents, wait);
    return { written: documents.length, failures };
  } catch (error) {
    if (!(error instanceof WriteMultipleError)) throw error;
    const refused = error.failures.map(({ index, error }) => ({ line: numbers[index]!, error }));
    return {
      written: documents.length - refused.length,
      failures: failures.concat(refused).sort((a, b) => a.line - b.line),
    };
  }
}
