import { readText, SourceFile } from '../source-file.js';
import type { Libxml } from './libxml.js';
import type { ElementNode } from './node.js';
import { parseTree } from './parse-tree.js';
import { checkWellFormed } from './well-formed.js';

/** The root element of an XML file. Throws a `Problem` if there is none to be had. */
export function readXml(libxml: typeof Libxml, file: string): ElementNode {
  const source = new SourceFile(file, readText(file));
  checkWellFormed(libxml, source);
  return parseTree(source);
}
