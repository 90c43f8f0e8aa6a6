import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { Reply, type Route } from '../http/route.js';

const FOLDER = new URL('dist/console/page/', import.meta.resolve('spaceunit/package.json'));
const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

/** One route for each file, so that no request ever names a path on disk. */
export const PAGE: readonly Route[] = readdirSync(FOLDER)
  .filter((file) => extname(file) in TYPES)
  .map((file) => {
    const reply = new Reply(200, `${TYPES[extname(file)]}; charset=utf-8`, readFileSync(new URL(file, FOLDER)));
    return {
      method: 'GET',
      path: file === 'index.html' ? '/' : `/page/${file}`,
      isOpen: true,
      answer: async () => reply,
    };
  });
