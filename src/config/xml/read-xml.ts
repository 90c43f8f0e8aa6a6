import { Problem } from '../problem.js';
import { readText, SourceFile } from '../source-file.js';
import type { Libxml } from './libxml.js';
import type { ElementNode } from './node.js';
import { parseTree } from './parse-tree.js';
import { checkWellFormed } from './well-formed.js';

/** The root element of an XML file. Throws a `Problem` if there is none to be had. */
export function readXml(libxml: typeof Libxml, file: string): ElementNode {
  const { text, undecoded } = readText(file);
  const source = new SourceFile(file, text);
  if (text.includes(undecoded)) {
    throw new Problem(
      "these bytes are not text in the file's encoding",
      'Save the file as UTF-8, or name its encoding: <?xml version="1.0" encoding="ISO-8859-1"?>.',
      { ...source.locate(text.indexOf(undecoded)), sourceLine: undefined },
    );
  }
  checkWellFormed(libxml, source);
  return parseTree(source);
}
