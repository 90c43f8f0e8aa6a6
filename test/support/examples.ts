import { readFileSync } from 'node:fs';

/** The code fences of a page, except those marked "fragment". One marked with a file's name is a module for the others. */
export function examplesIn(page) {
  const text = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8').replaceAll('\r\n', '\n');
  return [...text.matchAll(/^( *)(`{3,})(.*)\n([^]*?)^ *\2 *$/gm)]
    .map(({ 1: indent, 3: info, 4: code, index }) => ({
      words: info.trim().split(/\s+/),
      code: code.replace(new RegExp(`^${indent}`, 'gm'), ''),
      line: text.slice(0, index).split('\n').length,
    }))
    .filter(({ words }) => !words.includes('fragment'));
}
