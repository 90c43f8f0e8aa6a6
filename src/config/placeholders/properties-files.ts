import { parseLines } from 'dot-properties';
import { type Diagnostics, type SourceLocation, attempt, Problem, positionAfter } from '../../common/diagnostic.js';
import { findResources, missingResource, spellLike } from '../resources.js';
import { readText } from '../source-file.js';
import { checkBackslashes } from './backslashes.js';

interface PropertiesOptions {
  readonly ignoreMissing?: boolean;
  readonly encoding?: string;
}

/** `locate` says where an offset in the text is. */
export function parseProperties(
  text: string,
  diagnostics: Diagnostics,
  locate: (offset: number) => SourceLocation,
): Map<string, string> {
  checkBackslashes(text, diagnostics, locate);
  return new Map(parseLines(text).filter((line) => Array.isArray(line)) as [string, string][]);
}

export function readPropertiesFile(file: string, diagnostics: Diagnostics, encoding = 'UTF-8'): Map<string, string> {
  const { text, undecoded } = readText(file, knownEncoding(encoding));
  // A comment in another encoding harms nothing.
  const [damaged] =
    parseLines(text, true).find(
      ({ type, range }) => type === 'PAIR' && text.slice(range[0], range.at(-1)).includes(undecoded),
    )?.range ?? [];
  if (damaged !== undefined) {
    throw new Problem(
      `these bytes are not ${encoding} text`,
      'Save the file as UTF-8, or name its encoding in the file-encoding of <context:property-placeholder>.',
      { file, ...positionAfter(text.slice(0, text.indexOf(undecoded, damaged))) },
    );
  }
  if (/^\s*<\?xml/.test(text)) throw new Problem(`${file} is XML, not a .properties file`, 'Write lines of key=value.');
  return parseProperties(text, diagnostics, (offset) => ({ file, ...positionAfter(text.slice(0, offset)) }));
}

/** Reads a comma-separated list of locations, later ones winning. */
export function readPropertiesAt(
  locations: string,
  at: SourceLocation,
  { root, diagnostics, ignoreMissing, encoding }: PropertiesOptions & { root: string; diagnostics: Diagnostics },
): Map<string, string> {
  const values = new Map<string, string>();
  for (const location of locations.split(',').filter((each) => each.trim() !== '')) {
    attempt(diagnostics, at, () => {
      const found = findResources(location, { base: root, root });
      if (found.files.length === 0 && !found.optional && !ignoreMissing) throw missingResource(found, at.file);
      for (const file of found.files) {
        for (const [key, value] of readPropertiesFile(spellLike(at.file, file), diagnostics, encoding))
          values.set(key, value);
      }
    });
  }
  return values;
}

function knownEncoding(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new Problem(`unknown encoding "${label}"`, 'Write a name such as UTF-8, UTF-16 or ISO-8859-1.');
  }
}
