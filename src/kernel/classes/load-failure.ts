import { existsSync, readFileSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type SourceLocation, positionAfter } from '../../common/diagnostic.js';
import { messageOf } from '../../common/errors.js';
import { parse } from './shape.js';
import { modulesUnder } from './unit-modules.js';

interface LoadFailure {
  readonly message: string;
  readonly location?: SourceLocation;
}

/** Says why a module did not load and, where that can be told, at which line of which of the unit's files. */
export function describeLoadFailure(error: unknown, specifier: string, root: string): LoadFailure {
  const message = messageOf(error).replace(/\nRequire stack:.*/s, '');
  // The module hooks may run on another thread, so their message is all that carries the place.
  const [, file, line, column, problem = message] = /^(.+?):(\d+):(\d+): (.*)/s.exec(message) ?? [];
  if (file !== undefined && existsSync(file)) return { message: problem, location: place(file, line, column) };

  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const frames = stack.matchAll(/(?:^|at (?:async )?|\()(file:\/\/[^\n]+?|(?:\/|\w:\\)[^\n]+?):(\d+)(?::(\d+))?\)?$/gm);
  for (const [, source = '', atLine, atColumn] of frames) {
    const path = source.startsWith('file:') ? fileURLToPath(source) : source;
    const isOwn = isInside(root, path) && !relative(root, path).includes('node_modules') && existsSync(path);
    if (isOwn) return { message, location: place(path, atLine, atColumn) };
  }
  return (error instanceof SyntaxError ? firstSyntaxError(specifier, root) : undefined) ?? { message };
}

/** Node does not say where plain JavaScript is malformed. */
function firstSyntaxError(specifier: string, root: string): LoadFailure | undefined {
  const entry = specifier.startsWith('file:') ? [fileURLToPath(specifier)].filter(existsSync) : [];
  for (const file of [...entry, ...modulesUnder(root)].filter((name) => name.endsWith('js'))) {
    const source = readFileSync(file, 'utf8');
    const [error] = parse(file, source).errors;
    if (!error) continue;
    const { line, column } = positionAfter(source.slice(0, error.labels[0]?.start ?? 0));
    return { message: error.message, location: place(file, line, column) };
  }
  return undefined;
}

function place(file: string, line: string | number = 1, column: string | number = 1): SourceLocation {
  const sourceLine = readFileSync(file, 'utf8').split(/\r?\n/)[Number(line) - 1];
  return { file: shownPath(file), line: Number(line), column: Number(column), sourceLine };
}

function isInside(folder: string, file: string): boolean {
  const path = relative(folder, file);
  return !path.startsWith('..') && !isAbsolute(path);
}

/** A file as a diagnostic names it: from the working folder, if it is beneath that. */
export function shownPath(file: string): string {
  return isInside(process.cwd(), file) ? relative(process.cwd(), file) : file;
}
