import type * as Libxml from 'libxml2-wasm';

export type { Libxml };

/** libxml2 is WebAssembly behind a top-level await, so it loads only when a file is first read. */
export function loadLibxml(): Promise<typeof Libxml> {
  return import('libxml2-wasm');
}

/** Parses text that is already decoded, and reads nothing that the text refers to. The caller disposes the result. */
export function parseWithLibxml({ XmlDocument, ParseOption }: typeof Libxml, text: string): Libxml.XmlDocument {
  const option = ParseOption.XML_PARSE_NO_XXE | ParseOption.XML_PARSE_NONET | ParseOption.XML_PARSE_IGNORE_ENC;
  return XmlDocument.fromBuffer(Buffer.from(text), { option });
}
