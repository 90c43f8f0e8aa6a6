import { isUtf8 } from 'node:buffer';
import { SpaceUnitError, messageOf } from '../../common/errors.js';
import { isPlainObject, ValueError } from '../../connectors/shared/values.js';
import type { Properties } from '../../query/syntax.js';
import { withTypes } from './extended-json.js';
import { withExactNumbers } from './json-numbers.js';
import { checkParsedSize } from './parsed-size.js';
import { NOT_UTF8 } from './records.js';

export interface Parsed {
  readonly properties: Properties;
  /** The record's text, if that is one line from which `JSON.parse` alone makes these properties. */
  readonly json?: string | undefined;
}

/** The object that a record's JSON stands for, or undefined for a blank record. Throws what is wrong with any other. */
export function parseRecord(json: string | Uint8Array): Parsed | undefined {
  checkParsedSize(json);
  // Trimming also removes a byte order mark.
  const text = (typeof json === 'string' ? json : textOf(json)).trim();
  if (text === '') return undefined;
  if (!text.startsWith('{')) throw new SpaceUnitError(NOT_AN_OBJECT);
  const exact = withExactNumbers(text);
  const record = parseData(text, exact);
  // Such as {"$oid": …}, which is a value.
  if (typeof record !== 'object' || !isPlainObject(record!)) throw new SpaceUnitError(NOT_AN_OBJECT);
  const isVerbatim = !mayHaveTypes(exact) && !text.includes('\n') && text.isWellFormed();
  return { properties: record as Properties, json: isVerbatim ? text : undefined };
}

export const NOT_AN_OBJECT = 'not a JSON object: a record is one whole {…}';

function textOf(bytes: Uint8Array): string {
  const text = (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes)).toString();
  if (text.includes('\0') || (text.includes('\uFFFD') && !isUtf8(bytes))) throw new SpaceUnitError(NOT_UTF8);
  return text;
}

/** Reads users' JSON, with the types of Extended JSON and with every digit of each number. */
export function parseData(text: string, exact = withExactNumbers(text)): unknown {
  try {
    const value = parseOrExplain(exact, text);
    return mayHaveTypes(exact) ? withTypes(value) : value;
  } catch (error) {
    if (error instanceof ValueError) throw new SpaceUnitError(error.explanation);
    if (error instanceof RangeError) throw new SpaceUnitError('the JSON nests too deeply');
    // The native message quotes the text, which may hold a secret.
    throw new SpaceUnitError(`not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".* is not valid JSON$/s, '')}`);
  }
}

/** The first search is much the faster. */
function mayHaveTypes(json: string): boolean {
  return json.includes('$') && json.includes('"$');
}

/** A message about the original has the right position. */
function parseOrExplain(exact: string, original: string): unknown {
  try {
    return JSON.parse(exact);
  } catch (error) {
    JSON.parse(original);
    throw error;
  }
}
